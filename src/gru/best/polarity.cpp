#include "gru/best/polarity.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kan {
namespace {

// Chosen on dev; docs/research/results.md has the ablation.
constexpr float base_variance = 0.018F;
constexpr float variance_per_lean = 0.12F;
constexpr float smoothing = 4;
/// N-grams overlap, and a diagonal counts their common evidence more than once.
constexpr double evidence_share = 0.5;
constexpr double bias_variance = 0.05;
constexpr int passes = 6;

/// The error e that satisfies e = sigmoid(-(margin + e * spread)).
double settled_error(double margin, double spread) {
  double low = 0;
  double high = 1;
  for (int halving = 0; halving < 20; ++halving) {
    const double middle = (low + high) / 2;
    (middle * (1 + std::exp(margin + middle * spread)) > 1 ? high : low) = middle;
  }
  return (low + high) / 2;
}

/// Calls `visit(first, last, bucket)` for each run of words.
template <typename Visit>
void for_each_run(std::span<const std::uint32_t> words, const Visit& visit) {
  for (std::size_t first = 0; first < words.size(); ++first) {
    const std::size_t end = std::min(first + Ngrams::longest_run, words.size());
    std::uint64_t hash = 1;
    for (std::size_t last = first; last < end; ++last) {
      hash = (hash ^ words[last]) * 0x9e3779b97f4a7c15;
      visit(first, last, static_cast<std::uint32_t>(hash >> (64 - BucketTable::bits)));
      hash ^= hash >> 29;
    }
  }
}

}  // namespace

Ngrams::Ngrams(std::span<const std::uint32_t> words) {
  for_each_run(words, [&](std::size_t /*first*/, std::size_t /*last*/, std::uint32_t bucket) {
    buckets.push_back(bucket);
  });
  std::ranges::sort(buckets);
  buckets.erase(std::ranges::unique(buckets).begin(), buckets.end());
  constexpr float usual_size = 200;
  scale = std::sqrt(usual_size / static_cast<float>(buckets.size() + 1));
}

std::vector<std::uint32_t> buckets_in(std::span<const Ngrams> reviews, int least_reviews) {
  std::vector<std::uint8_t> counts(std::size_t{1} << BucketTable::bits);
  std::vector<std::uint32_t> buckets;
  for (const Ngrams& review : reviews) {
    for (const std::uint32_t bucket : review.buckets) {
      const int count = counts[bucket];
      if (count == least_reviews) continue;
      ++counts[bucket];
      if (count + 1 == least_reviews) buckets.push_back(bucket);
    }
  }
  std::ranges::sort(buckets);
  return buckets;
}

Polarity::Polarity(State state)
    : table_(state, columns), totals_(state.get<Array<double>>("totals").values) {
  if (totals_.size() != 2) throw InputError("the n-grams' totals do not fit two classes");
}

State Polarity::save() const {
  State state = table_.save();
  state.set("totals", Array<double>{{2}, totals_});
  return state;
}

// The evidence is kept apart from the first prior, which widens as counts show an n-gram to lean.
Polarity::Belief Polarity::belief(std::uint32_t bucket) const {
  const std::span<const float> row = table_.find(bucket);
  if (row.empty()) return {0, base_variance};
  const float lean = std::log((row[positives] + smoothing) / (row[negatives] + smoothing) *
                              static_cast<float>(totals_[negatives] / totals_[positives]));
  const float variance =
      1 / (1 / (base_variance + variance_per_lean * lean * lean) + row[precision]);
  return {row[information] * variance, variance};
}

float Polarity::score(const Ngrams& review) const {
  float total = 0;
  for (const std::uint32_t bucket : review.buckets) total += weight(bucket);
  return total * review.scale;
}

std::vector<float> Polarity::weights_along(std::span<const std::uint32_t> words) const {
  std::vector<float> weights(words.size() * Ngrams::longest_run);
  for_each_run(words, [&](std::size_t first, std::size_t last, std::uint32_t bucket) {
    weights[last * Ngrams::longest_run + (last - first)] = weight(bucket);
  });
  return weights;
}

float Polarity::learn(std::span<const Ngrams> reviews, const std::vector<bool>& positive, Key key) {
  const std::vector<std::uint32_t> buckets = buckets_in(reviews, 1);
  table_.include(buckets);
  BucketTable present(0);
  present.include(buckets);
  std::vector<std::vector<std::uint32_t>> slots(reviews.size());
  for (std::size_t i = 0; i < reviews.size(); ++i) {
    const Column side = positive[i] ? positives : negatives;
    totals_[side] += static_cast<double>(reviews[i].buckets.size());
    for (const std::uint32_t bucket : reviews[i].buckets) {
      ++table_.row(bucket)[side];
      slots[i].push_back(static_cast<std::uint32_t>(present.index_of(bucket)));
    }
  }
  std::vector<Belief> prior(buckets.size());
  std::ranges::transform(buckets, prior.begin(), [&](auto bucket) { return belief(bucket); });

  // Coordinate descent on the dual: one review's error at a time, with the weights kept current.
  std::vector<Belief> now = prior;
  const auto count = static_cast<double>(std::ranges::count(positive, true));
  double bias = std::log((count + 1) / (static_cast<double>(reviews.size()) - count + 1));
  std::vector<double> errors(reviews.size());
  for (int pass = 0; pass < passes; ++pass) {
    for (const int i : Random(key.with(pass)).permutation(reviews.size())) {
      const double sign = positive[i] ? 1 : -1;
      const double scale = reviews[i].scale;
      Belief sum{};
      for (const std::uint32_t slot : slots[i])
        sum = {sum.mean + now[slot].mean, sum.variance + now[slot].variance};
      const double spread = sum.variance * scale * scale + bias_variance;
      const double error =
          settled_error(sign * (sum.mean * scale + bias) - errors[i] * spread, spread);
      const double change = sign * (error - std::exchange(errors[i], error));
      bias += change * bias_variance;
      for (const std::uint32_t slot : slots[i])
        now[slot].mean += static_cast<float>(change * scale) * now[slot].variance;
    }
  }

  // Laplace's approximation: the loss's slope and curvature where the weights have settled.
  std::vector<float> curvatures(buckets.size());
  for (std::size_t i = 0; i < reviews.size(); ++i) {
    const double curvature =
        evidence_share * errors[i] * (1 - errors[i]) * reviews[i].scale * reviews[i].scale;
    for (const std::uint32_t slot : slots[i]) curvatures[slot] += static_cast<float>(curvature);
  }
  for (std::size_t slot = 0; slot < buckets.size(); ++slot) {
    const std::span<float> row = table_.row(buckets[slot]);
    row[precision] += curvatures[slot];
    row[information] += (now[slot].mean - prior[slot].mean) / prior[slot].variance +
                        curvatures[slot] * now[slot].mean;
  }
  return static_cast<float>(bias);
}

}  // namespace kan
