#pragma once

#include <unordered_map>
#include <vector>

#include "papers/domains/recogniser.hpp"

namespace kan {

/// Columns and their values, each column once.
using Sparse = std::vector<std::pair<std::uint32_t, float>>;

/// A review's words, in the place of columns, with their counts.
Sparse count_words(const Words& review);

/// count * ln(N / df), scaled to unit length. Words that it has not met are left out.
///
/// If it is `damped`, 1 + ln count takes the count's place, and such words still add to the length,
/// so that a strange review is far from everything.
class TfIdf {
 public:
  TfIdf(std::span<const Sparse> counts, bool damped);
  explicit TfIdf(const State& state);
  [[nodiscard]] State save() const;

  [[nodiscard]] Sparse vectorise(const Sparse& counts) const;
  [[nodiscard]] std::size_t size() const { return weights_.size(); }

 private:
  std::unordered_map<std::uint32_t, std::uint32_t> columns_;
  std::vector<float> weights_;
  float unmet_weight_ = 0;  ///< 0 unless it is damped
};

double dot(const Sparse& sparse, std::span<const float> dense);

}  // namespace kan
