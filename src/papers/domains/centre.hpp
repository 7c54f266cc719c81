#pragma once

#include <array>
#include <vector>

#include "papers/domains/tf_idf.hpp"

namespace kan {

/// Cosine, Gower, Lorentzian, Dice and Jaccard.
using Similarities = std::array<double, 5>;

/// A point in word space, and how like it a review is.
class Centre {
 public:
  explicit Centre(std::vector<float> values);

  /// In time that depends on the review alone: the sums for an empty one, corrected at its words.
  [[nodiscard]] Similarities similarities(const Sparse& review) const;
  [[nodiscard]] const std::vector<float>& values() const { return values_; }

 private:
  std::vector<float> values_;
  double squares_ = 0;
  double magnitudes_ = 0;
  double logarithms_ = 0;
};

}  // namespace kan
