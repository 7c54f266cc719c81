#include "clients/aspects/chain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kan::aspects {

Lattice::Lattice(std::span<const double> weights, std::span<const PerLabel> scores, Paths paths)
    : factors(scores.size()), forward(scores.size()), backward(scores.size(), {1, 1, 1}) {
  const double stray_inside = paths == Paths::all ? 1 : 0;
  for (std::size_t pair = 0; pair < label_count * label_count; ++pair)
    steps[pair / label_count][pair % label_count] = std::exp(weights[pair]);
  steps[outside][inside] *= stray_inside;
  const PerLabel starts{1, 1, stray_inside};
  for (std::size_t at = 0; at < scores.size(); ++at) {
    const double largest = std::ranges::max(scores[at]);
    for (std::size_t label = 0; label < label_count; ++label) {
      factors[at][label] = std::exp(std::max(-200.0, scores[at][label] - largest));
      double arriving = at == 0 ? starts[label] : 0;
      for (std::size_t last = 0; at > 0 && last < label_count; ++last)
        arriving += forward[at - 1][last] * steps[last][label];
      forward[at][label] = arriving * factors[at][label];
    }
    const double total = std::reduce(forward[at].begin(), forward[at].end());
    log_total += std::log(total) + largest;
    for (PerLabel* scaled : {&forward[at], &factors[at]}) {
      for (double& value : *scaled) value /= total;
    }
  }
  for (std::size_t at = scores.size(); at-- > 1;) {
    for (const Label last : {outside, beginning, inside})
      backward[at - 1][last] =
          onward(at, last, outside) + onward(at, last, beginning) + onward(at, last, inside);
  }
}

PerLabel scores_of(std::span<const double> weights, const std::vector<std::uint32_t>& features) {
  PerLabel scores{};
  for (const std::uint32_t feature : features) {
    for (std::size_t label = 0; label < label_count; ++label)
      scores[label] += weights[weight_count(feature) + label];
  }
  return scores;
}

std::vector<PerLabel> scores_of(std::span<const double> weights, const Chain& chain) {
  std::vector<PerLabel> scores;
  for (const auto& features : chain) scores.push_back(scores_of(weights, features));
  return scores;
}

std::vector<LikelySpan> likely_spans(std::span<const double> weights,
                                     std::span<const PerLabel> scores, double least) {
  constexpr std::size_t longest = 6;
  const Lattice lattice(weights, scores, Lattice::Paths::well_formed);
  std::vector<LikelySpan> candidates;
  for (std::size_t first = 0; first < scores.size(); ++first) {
    double so_far = lattice.forward[first][beginning];
    for (std::size_t end = first + 1; end <= std::min(scores.size(), first + longest); ++end) {
      const Label last = end == first + 1 ? beginning : inside;
      const bool is_last = end == scores.size();
      const double probability =
          so_far *
          (is_last ? 1 : lattice.onward(end, last, outside) + lattice.onward(end, last, beginning));
      if (probability >= least) candidates.push_back({first, end, probability});
      if (!is_last) so_far *= lattice.steps[last][inside] * lattice.factors[end][inside];
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), &LikelySpan::probability);
  std::vector<LikelySpan> chosen;
  for (const LikelySpan& span : candidates) {
    if (std::ranges::none_of(
            chosen, [&](auto& other) { return span.first < other.end && other.first < span.end; }))
      chosen.push_back(span);
  }
  std::ranges::sort(chosen, {}, &LikelySpan::first);
  return chosen;
}

}  // namespace kan::aspects
