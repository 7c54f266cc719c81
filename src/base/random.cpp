#include "base/random.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/hash.hpp"

namespace kan {

Key Key::with(std::string_view name) const { return with(Hasher().add(name).value()); }

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

std::vector<int> Random::permutation(std::size_t count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t left = count; left > 1; --left) {
    std::swap(order[left - 1], order[below(left)]);
  }
  return order;
}

}  // namespace kan
