#include "papers/domains/detector.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kan {
namespace {

/// The reviews that are not in `fold`; all of them, for a fold that does not exist.
std::vector<int> outside(int fold, int folds, std::size_t count) {
  std::vector<int> chosen;
  for (int i = 0; std::cmp_less(i, count); ++i) {
    if (i % folds != fold) chosen.push_back(i);
  }
  return chosen;
}

/// (p - n) / sqrt(p + n), of the two means: words that all reviews share drop out. The last weight,
/// the bias, is 0.
std::vector<float> contrast_of(const DomainVectors& training, const std::vector<bool>& positive,
                               std::span<const int> chosen) {
  // Cosines are small, and the sigmoid's fit takes steps of 1.
  constexpr double scale = 20;
  const auto positives =
      static_cast<float>(std::ranges::count_if(chosen, [&](int i) { return positive[i]; }));
  const float negatives = static_cast<float>(chosen.size()) - positives;
  std::vector<float> own(training.space->size() + 1);
  std::vector<float> others(own.size());
  for (const int i : chosen) {
    for (const auto& [column, value] : training.reviews[i])
      (positive[i] ? own : others)[column] += value / (positive[i] ? positives : negatives);
  }
  double squares = 1e-30;
  for (std::size_t i = 0; i < own.size(); ++i) {
    own[i] = (own[i] - others[i]) / std::sqrt(own[i] + others[i] + 0.001F);
    squares += own[i] * own[i];
  }
  for (float& value : own) value *= static_cast<float>(scale / std::sqrt(squares));
  return own;
}

/// Less those of an empty review, which differ between the centres of two folds.
Similarities features_of(const Sparse& review, const Centre& centre) {
  Similarities features = centre.similarities(review);
  std::ranges::transform(features, centre.similarities({}), features.begin(), std::minus());
  return features;
}

}  // namespace

DomainVectors::DomainVectors(std::span<const Domain> domains, bool damped) : is_damped(damped) {
  for (int member = 0; member < std::ssize(domains); ++member) {
    members.push_back(member);
    std::ranges::transform(domains[member].train, std::back_inserter(reviews), count_words);
    owners.resize(reviews.size(), member);
  }
  space = std::make_shared<TfIdf>(reviews, damped);
  for (Sparse& review : reviews) review = space->vectorise(review);
}

Detector::Detector(const DomainVectors& training, int domain, Detectors::Space space,
                   const DetectorOptions& options)
    : members_(training.members), space_(training.space), contrasts_(training.is_damped) {
  std::vector<bool> positive(training.owners.size());
  for (std::size_t i = 0; i < positive.size(); ++i) positive[i] = training.owners[i] == domain;
  const Key key = Key(options.seed).with("detector").with(domain);
  if (space == Detectors::Space::words) {
    fit_words(training, positive, options, key);
  } else {
    fit_contrast(training, positive, options.folds);
  }
}

void Detector::fit_words(const DomainVectors& training, const std::vector<bool>& positive,
                         const DetectorOptions& options, Key key) {
  // As in libsvm, the probabilities are fitted to reviews that were held out.
  constexpr int folds = 5;
  const std::vector<Sparse>& reviews = training.reviews;
  std::vector<double> decisions(reviews.size());
  for (int fold = 0; fold <= folds; ++fold) {
    weights_ = fit_linear_svm(reviews, positive, outside(fold, folds, reviews.size()),
                              space_->size(), options.linear_cost, key);
    for (std::size_t i = fold; fold < folds && i < reviews.size(); i += folds) {
      decisions[i] = dot(reviews[i], weights_) + weights_.back();
    }
  }
  sigmoid_ = fit_sigmoid(decisions, positive);
}

void Detector::fit_contrast(const DomainVectors& training, const std::vector<bool>& positive,
                            int folds) {
  const std::vector<Sparse>& reviews = training.reviews;
  weights_ = contrast_of(training, positive, outside(folds, folds, reviews.size()));
  std::vector<double> cosines(reviews.size());
  for (int fold = 0; fold < folds; ++fold) {
    const std::vector<float> others =
        folds == 1 ? weights_
                   : contrast_of(training, positive, outside(fold, folds, reviews.size()));
    for (std::size_t i = fold; i < reviews.size(); i += folds) cosines[i] = dot(reviews[i], others);
  }
  sigmoid_ = fit_sigmoid(cosines, positive);
}

Detector::Detector(const State& state)
    : space_(std::make_shared<TfIdf>(state)), contrasts_(state.entries().contains("unmet_idf")) {
  for (const std::int64_t member : state.get<Array<std::int64_t>>("members").values) {
    members_.push_back(static_cast<int>(member));
  }
  if (state.entries().contains("centre")) {
    centre_ = Centre(state.get<Array<float>>("centre").values);
    rbf_.emplace(state.group("svm"));
  } else {
    weights_ = state.get<Array<float>>("weights").values;
    sigmoid_ = {state.real("slope"), state.real("offset")};
  }
  if ((rbf_ ? centre_.values().size() + 1 : weights_.size()) != space_->size() + 1) {
    throw InputError("a classifier does not fit its words");
  }
}

State Detector::save() const {
  State state = space_->save();
  state.set("members",
            Array<std::int64_t>{{std::ssize(members_)}, {members_.begin(), members_.end()}});
  state.set("weights", Array<float>{{std::ssize(weights_)}, weights_});
  state.set_real("slope", sigmoid_.slope);
  state.set_real("offset", sigmoid_.offset);
  return state;
}

double Detector::probability(const Sparse& counts) const {
  const Sparse review = space_->vectorise(counts);
  if (review.empty()) return 0;
  if (rbf_) return rbf_->probability(features_of(review, centre_));
  return sigmoid_(dot(review, weights_) + weights_.back());
}

double Detector::accepted_share(std::span<const Words> reviews, double threshold) const {
  const auto accepts = [&](const Words& review) {
    return probability(count_words(review)) >= threshold;
  };
  return static_cast<double>(std::ranges::count_if(reviews, accepts)) /
         static_cast<double>(reviews.size());
}

}  // namespace kan
