#include "clients/aspects/crf.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "clients/minimise.hpp"

namespace kan::aspects {
double chain_loss(std::span<const double> weights, const Chain& chain, const Labelling& labels,
                  std::span<double> gradient) {
  const Lattice lattice(weights, scores_of(weights, chain), Lattice::Paths::all);
  double loss = lattice.log_total;
  for (std::size_t at = 0; at < chain.size(); ++at) {
    PerLabel errors{};
    std::ranges::transform(lattice.forward[at], lattice.backward[at], errors.begin(),
                           std::multiplies());
    errors[labels[at]] -= 1;
    for (const std::uint32_t feature : chain[at]) {
      loss -= weights[weight_count(feature) + labels[at]];
      for (std::size_t label = 0; label < label_count; ++label)
        gradient[weight_count(feature) + label] += errors[label];
    }
    if (at == 0) continue;
    for (const Label last : {outside, beginning, inside}) {
      for (const Label label : {outside, beginning, inside})
        gradient[last * label_count + label] +=
            lattice.forward[at - 1][last] * lattice.onward(at, last, label);
    }
    const std::size_t step = labels[at - 1] * label_count + labels[at];
    loss -= weights[step];
    gradient[step] -= 1;
  }
  return loss;
}

Labelling decode(std::span<const double> weights, const Chain& chain) {
  constexpr double impossible = -std::numeric_limits<double>::infinity();
  std::vector<std::array<Label, label_count>> came_from(chain.size());
  // As if an outside token stood before the first.
  PerLabel best{0, impossible, impossible};
  for (std::size_t at = 0; at < chain.size(); ++at) {
    const PerLabel scores = scores_of(weights, chain[at]);
    PerLabel next{impossible, impossible, impossible};
    for (const Label last : {outside, beginning, inside}) {
      for (const Label label : {outside, beginning, inside}) {
        const double score =
            best[last] + scores[label] + (at == 0 ? 0 : weights[last * label_count + label]);
        if ((last == outside && label == inside) || score <= next[label]) continue;
        next[label] = score;
        came_from[at][label] = last;
      }
    }
    best = next;
  }
  Labelling labels(chain.size());
  auto label = static_cast<Label>(std::ranges::max_element(best) - best.begin());
  for (std::size_t at = chain.size(); at-- > 0; label = came_from[at][label]) labels[at] = label;
  return labels;
}

std::vector<double> fit_crf(std::span<const Chain> chains, std::span<const Labelling> labels,
                            std::size_t features, double penalty, int most_steps) {
  const auto loss = [&](std::span<const double> weights, std::span<double> gradient) {
    double total = 0;
    for (std::size_t i = 0; i < chains.size(); ++i)
      total += chain_loss(weights, chains[i], labels[i], gradient);
    return total;
  };
  return minimise(loss, weight_count(features), penalty, most_steps);
}

}  // namespace kan::aspects
