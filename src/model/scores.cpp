#include "model/scores.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/mean.hpp"

namespace kan {
namespace {

double ratio(int part, int whole) { return whole == 0 ? 0 : static_cast<double>(part) / whole; }

}  // namespace

std::span<const float> row_of(const Array<float>& logits, int document) {
  const std::size_t classes = logits.shape.at(1);
  return std::span(logits.values).subspan(document * classes, classes);
}

int best_class(std::span<const float> logits) {
  return static_cast<int>(std::ranges::max_element(logits) - logits.begin());
}

double accuracy(const Array<float>& logits, const Documents& documents) {
  int right = 0;
  for (int i = 0; i < documents.size(); ++i) {
    right += best_class(row_of(logits, i)) == documents.label(i) ? 1 : 0;
  }
  return ratio(right, documents.size());
}

int most_common_class(const Documents& documents) {
  std::map<int, int> counts;
  for (int i = 0; i < documents.size(); ++i) ++counts[documents.label(i)];
  return std::ranges::max_element(counts, {}, [](auto& count) { return count.second; })->first;
}

double share_of_class(int label, const Documents& documents) {
  int count = 0;
  for (int i = 0; i < documents.size(); ++i) count += documents.label(i) == label ? 1 : 0;
  return ratio(count, documents.size());
}

Confusion::Confusion(const Array<float>& logits, const Documents& documents)
    : counts_(logits.shape.at(1), std::vector<int>(logits.shape.at(1))) {
  for (int i = 0; i < documents.size(); ++i) {
    ++counts_.at(documents.label(i))[best_class(row_of(logits, i))];
  }
}

Confusion::Confusion(std::span<const int> answers, std::span<const int> labels, int classes)
    : counts_(classes, std::vector<int>(classes)) {
  for (std::size_t i = 0; i < answers.size(); ++i) ++counts_.at(labels[i]).at(answers[i]);
}

int Confusion::actual(int label) const {
  return std::accumulate(counts_[label].begin(), counts_[label].end(), 0);
}

int Confusion::predicted(int label) const {
  int total = 0;
  for (const auto& row : counts_) total += row[label];
  return total;
}

double Confusion::precision(int label) const {
  return ratio(counts_[label][label], predicted(label));
}
double Confusion::recall(int label) const { return ratio(counts_[label][label], actual(label)); }

double Confusion::f1(int label) const {
  return ratio(2 * counts_[label][label], actual(label) + predicted(label));
}

double Confusion::macro_f1() const {
  std::vector<double> scores;
  for (int label = 0; label < std::ssize(counts_); ++label) {
    if (actual(label) + predicted(label) > 0) scores.push_back(f1(label));
  }
  return mean(scores);
}

std::vector<double> probabilities(std::span<const float> logits, double temperature) {
  const double largest = std::ranges::max(logits);
  std::vector<double> shares(logits.size());
  std::ranges::transform(logits, shares.begin(),
                         [&](double logit) { return std::exp((logit - largest) / temperature); });
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

double fit_temperature(const Array<float>& logits, const Documents& documents) {
  const auto classes = static_cast<double>(logits.shape.at(1));
  const double softening = 1 / (documents.size() + classes);
  // The loss is convex in 1 / temperature, so the sign of this slope says which way to go.
  const auto slope = [&](double temperature) {
    double total = 0;
    for (int i = 0; i < documents.size(); ++i) {
      const auto row = row_of(logits, i);
      const std::vector<double> shares = probabilities(row, temperature);
      for (int label = 0; label < std::ssize(row); ++label) {
        const int votes = label == documents.label(i) ? documents.size() + 1 : 1;
        total += (shares[label] - votes * softening) * row[label];
      }
    }
    return total;
  };
  double cold = 1e-2;
  double hot = 1e3;
  for (int halving = 0; halving < 30; ++halving) {
    const double middle = std::sqrt(cold * hot);
    (slope(middle) > 0 ? cold : hot) = middle;
  }
  return std::sqrt(cold * hot);
}

}  // namespace kan
