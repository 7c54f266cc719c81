#pragma once

#include "gru/torch/learner.hpp"
#include "papers/domains/options.hpp"
#include "papers/domains/texts.hpp"
#include "papers/domains/train.hpp"

namespace kan::doc {

/// Tokens are rows of tensors/embedding, which must be loaded before it learns; row 0 stays as it
/// is.
std::unique_ptr<Learner> make_network(const Settings& settings,
                                      const std::shared_ptr<Engine>& engine);

/// Where a domain's probability must reach: 1, less `alpha` deviations of a Gaussian fitted to its
/// own training reviews' probabilities and their mirror images about 1. It is at least a half.
double threshold(std::span<const double> own_probabilities, double alpha);

/// Chooses the vocabulary, which it returns, and gives `network` its starting vectors.
std::vector<std::int64_t> start(Learner& network, std::span<const Domain> domains,
                                const DomainReader& reader, const DocOptions& options);

/// Returns the model to store. All ranks of the network's group make the same call.
State train(Learner& network, std::span<const Domain> domains,
            const std::vector<std::int64_t>& vocabulary, const DocOptions& options,
            Supervisor& supervisor);

/// All of the above, as `train_doc` is called.
State train_resumably(const Settings& settings, std::span<const Domain> domains,
                      const DomainReader& reader, const UpdateFolder& folder, Comm& world);

}  // namespace kan::doc
