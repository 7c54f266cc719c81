#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

/// A linear-chain CRF that marks aspects. Its weights are rows of one for each label: first a row
/// for each previous label, and then one for each feature.
namespace kan::aspects {

/// Outside an aspect, at its first word, or further inside it.
enum Label : std::uint8_t { outside, beginning, inside };
using Labelling = std::vector<Label>;

constexpr std::size_t label_count = 3;
using PerLabel = std::array<double, label_count>;

/// Each token's features, by number.
using Chain = std::vector<std::vector<std::uint32_t>>;

constexpr std::size_t weight_count(std::size_t features) {
  return (label_count + features) * label_count;
}

PerLabel scores_of(std::span<const double> weights, const std::vector<std::uint32_t>& features);

std::vector<PerLabel> scores_of(std::span<const double> weights, const Chain& chain);

/// The forward and backward sums, scaled at each token so that they cannot underflow.
struct Lattice {
  /// In a well-formed path no aspect starts with `inside`.
  enum class Paths : std::uint8_t { all, well_formed };

  /// It reads only the first rows of `weights`, beside each token's `scores`.
  Lattice(std::span<const double> weights, std::span<const PerLabel> scores, Paths paths);

  /// The weight of all from `at` on, with `label` there and `last` before.
  [[nodiscard]] double onward(std::size_t at, Label last, Label label) const {
    return steps[last][label] * factors[at][label] * backward[at][label];
  }

  std::array<PerLabel, label_count> steps{};
  std::vector<PerLabel> factors, forward, backward;
  double log_total = 0;  ///< the logarithm of the summed weight of all the paths
};

struct LikelySpan {
  std::size_t first = 0;
  std::size_t end = 0;
  double probability = 0;  ///< that just these tokens are one aspect
};

/// Those with a probability of `least` or more, in order. Of two that overlap, the likelier stays.
std::vector<LikelySpan> likely_spans(std::span<const double> weights,
                                     std::span<const PerLabel> scores, double least);

}  // namespace kan::aspects
