#pragma once

#include <optional>

#include "clients/client.hpp"

namespace kan::analytic {

/// The merged sums, as negative and positive, of the largest set of sentiment sources that agree
/// with each other. Nothing if there is no such source.
std::optional<Sums> merge_sentiment(std::span<const Client> clients);

/// The head of those sums. The ready head stands in for the ready task's share of them.
std::optional<Head> general_head(std::span<const Client> clients);

/// Whether a sentiment task's rows leave no doubt that most of the other sentiment sources would
/// answer them the wrong way round.
bool is_reversed(const Client& client, std::span<const Client> clients);

}  // namespace kan::analytic
