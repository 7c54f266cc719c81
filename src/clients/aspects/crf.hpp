#pragma once

#include <span>
#include <vector>

#include "clients/aspects/chain.hpp"

/// Training the CRF, and its one best answer.
namespace kan::aspects {

/// Returns -ln P(labels | chain), and adds its gradient to `gradient`.
double chain_loss(std::span<const double> weights, const Chain& chain, const Labelling& labels,
                  std::span<double> gradient);

/// The best labelling in which no aspect starts with `inside`.
Labelling decode(std::span<const double> weights, const Chain& chain);

/// Minimises the loss plus `penalty` times the squared weights, by L-BFGS.
std::vector<double> fit_crf(std::span<const Chain> chains, std::span<const Labelling> labels,
                            std::size_t features, double penalty, int most_steps);

}  // namespace kan::aspects
