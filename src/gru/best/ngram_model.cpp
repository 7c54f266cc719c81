#include "gru/best/ngram_model.hpp"

#include <algorithm>
#include <array>

#include "model/schema.hpp"
#include "tables/labels.hpp"

namespace kan {
namespace {

std::vector<bool> members(const Documents& documents, int label) {
  std::vector<bool> is_member(documents.size());
  for (int i = 0; i < documents.size(); ++i) is_member[i] = documents.label(i) == label;
  return is_member;
}

/// The area under the ROC curve.
double share_of_pairs_in_order(std::vector<double> lower, const std::vector<double>& higher) {
  std::ranges::sort(lower);
  double pairs = 0;
  for (const double score : higher) {
    const auto ties = std::ranges::equal_range(lower, score);
    pairs +=
        static_cast<double>(ties.begin() - lower.begin()) + static_cast<double>(ties.size()) / 2;
  }
  return pairs / static_cast<double>(lower.size() * higher.size());
}

}  // namespace

NgramModel::NgramModel(State& tensors) : polarity_(tensors.extract("ngrams")) {
  for (State own;
       !(own = tensors.extract(task_path(static_cast<int>(heads_.size()), "ngrams"))).empty();) {
    Head& head = heads_.emplace_back(
        Head{own.integer("reversed") != 0, own.get<Array<float>>("biases").values});
    if (head.biases.size() != 2 || own.entries().contains("values"))
      head.weights.emplace(own, static_cast<int>(head.biases.size()));
  }
}

State NgramModel::save() const {
  State tensors;
  tensors.nest("ngrams", polarity_.save());
  for (int task = 0; task < std::ssize(heads_); ++task) {
    const auto& [reversed, biases, weights] = heads_[task];
    State own = weights ? weights->save() : State();
    own.set_integer("reversed", reversed ? 1 : 0);
    own.set("biases", Array<float>{{std::ssize(biases)}, biases});
    tensors.nest(task_path(task, "ngrams"), std::move(own));
  }
  return tensors;
}

NgramModel::Fit NgramModel::fit_of(const Task& task) const {
  if (task.classes.size() != 2) return Fit::apart;
  if (polarity_.weights() == 0) return Fit::same;
  std::array<std::vector<double>, 2> scores;
  for (int i = 0; i < task.train.size(); ++i)
    scores.at(task.train.label(i)).push_back(polarity_.score(Ngrams(task.train.words(i))));
  // After 300 reviews of another product, sentiment has about 0.7 of its pairs in order. Spam has
  // under 0.6 after any number.
  const double least_share = are_negative_and_positive(task.classes) ? 0.65 : 0.75;
  const double in_order = share_of_pairs_in_order(scores[0], scores[1]);
  if (in_order >= least_share) return Fit::same;
  return 1 - in_order >= least_share ? Fit::reversed : Fit::apart;
}

void NgramModel::learn(const Task& task, Fit fit, Key key) {
  const bool reversed = fit == Fit::reversed;
  std::vector<Ngrams> reviews;
  reviews.reserve(task.train.size());
  for (int i = 0; i < task.train.size(); ++i) reviews.emplace_back(task.train.words(i));
  Head& head = heads_.emplace_back(Head{reversed});
  const auto classes = static_cast<int>(task.classes.size());
  if (fit != Fit::apart) {
    head.biases = {0, polarity_.learn(reviews, members(task.train, reversed ? 0 : 1), key)};
    return;
  }
  // Each class against the rest, from this task alone.
  const std::vector<std::uint32_t> kept = buckets_in(reviews, 2);
  BucketTable& weights = head.weights.emplace(classes);
  weights.include(kept);
  if (classes == 2) head.biases.push_back(0);
  for (auto label = static_cast<int>(head.biases.size()); label < classes; ++label) {
    Polarity polarity;
    head.biases.push_back(polarity.learn(reviews, members(task.train, label), key));
    for (const std::uint32_t bucket : kept) weights.row(bucket)[label] = polarity.weight(bucket);
  }
}

std::size_t NgramModel::parameters() const {
  std::size_t count = polarity_.weights();
  for (const Head& head : heads_)
    count += head.weights ? head.weights->rows() * head.biases.size() : 0;
  return count;
}

std::vector<float> NgramModel::token_features(const Documents& documents, int tail_tokens) const {
  // It brings a telling weight to the size of a word vector's values.
  constexpr float scale = 8;
  constexpr std::ptrdiff_t width = features_per_token;
  std::vector<float> features;
  features.reserve(documents.total_tokens() * width);
  for (int i = 0; i < documents.size(); ++i) {
    std::vector<float> weights = polarity_.weights_along(documents.words(i));
    // An empty review has one token and no word.
    if (weights.empty()) weights.resize(documents.tokens(i).size() * width);
    const int tail = std::min(tail_tokens, documents.length(i));
    weights.erase(weights.begin() + (documents.length(i) - tail) * width,
                  weights.end() - tail * width);
    for (const float weight : weights) features.push_back(scale * weight);
  }
  return features;
}

Array<float> NgramModel::logits(int task, const Documents& documents, int first, int stride) const {
  if (task >= std::ssize(heads_)) throw InputError("the model has no n-grams for task {}", task);
  const auto& [reversed, biases, weights] = heads_[task];
  Array<float> logits{{documents.size(), std::ssize(biases)},
                      std::vector<float>(documents.size() * biases.size())};
  for (int i = first; i < documents.size(); i += stride) {
    const Ngrams review(documents.words(i));
    const auto row = std::span(logits.values).subspan(i * biases.size(), biases.size());
    std::ranges::copy(biases, row.begin());
    if (!weights) {
      row[1] += polarity_.score(review);
      continue;
    }
    for (const std::uint32_t bucket : review.buckets) {
      const std::span<const float> own = weights->find(bucket);
      for (std::size_t label = 0; label < own.size(); ++label)
        row[label] += review.scale * own[label];
    }
  }
  return logits;
}

Array<float> NgramModel::blend(int task, Array<float> network, float network_weight,
                               const Array<float>& own, float own_weight) const {
  if (network.shape != own.shape) throw InputError("a task's two heads do not fit each other");
  std::vector<float>& sums = network.values;
  for (std::size_t i = 0; i < sums.size(); ++i)
    sums[i] = network_weight * sums[i] + own_weight * own.values[i];
  for (std::size_t i = 1; heads_[task].reversed && i < sums.size(); i += 2)
    std::swap(sums[i - 1], sums[i]);
  return network;
}

}  // namespace kan
