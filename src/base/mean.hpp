#pragma once

#include <numeric>
#include <span>

namespace kan {

/// 0 for no values.
inline double mean(std::span<const double> values) {
  if (values.empty()) return 0;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace kan
