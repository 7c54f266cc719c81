#pragma once

#include <algorithm>
#include <cmath>

#include "base/state.hpp"

/// Plain vectors to and from a State.
namespace kan::analytic {

/// As a list or, with `columns`, as a table.
template <typename Number>
void put(State& state, const std::string& path, std::vector<Number> values,
         std::int64_t columns = 0) {
  const std::int64_t size = std::ssize(values);
  state.set(path, Array<Number>{columns == 0 ? Shape{size} : Shape{size / columns, columns},
                                std::move(values)});
}

/// Throws InputError unless it is there, of that shape, and finite.
template <typename Number>
std::vector<Number> take(State& state, const std::string& path, const Shape& shape) {
  auto array = state.take<Array<Number>>(path);
  if (array.shape != shape) throw InputError("{} has the wrong shape", quote(path));
  if (std::ranges::count_if(array.values, [](Number value) { return !std::isfinite(value); }) > 0)
    throw InputError("{} is not finite", quote(path));
  return std::move(array.values);
}

}  // namespace kan::analytic
