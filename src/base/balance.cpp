#include "base/balance.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace kan {

std::vector<std::vector<int>> balance(std::span<const int> weights, int parts) {
  std::vector<int> heaviest_first(weights.size());
  std::iota(heaviest_first.begin(), heaviest_first.end(), 0);
  std::ranges::stable_sort(heaviest_first, [&](int a, int b) { return weights[a] > weights[b]; });

  std::vector<std::vector<int>> lists(parts);
  std::vector<std::int64_t> loads(parts);
  for (const int item : heaviest_first) {
    const auto lightest = std::ranges::min_element(loads) - loads.begin();
    lists[lightest].push_back(item);
    loads[lightest] += weights[item];
  }
  return lists;
}

}  // namespace kan
