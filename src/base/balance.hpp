#pragma once

#include <span>
#include <vector>

namespace kan {

/// Deals items into `parts` lists of near-equal total weight. Each list holds indices into
/// `weights`, heaviest first. Ranks and threads both share out reviews this way, by tokens.
std::vector<std::vector<int>> balance(std::span<const int> weights, int parts);

}  // namespace kan
