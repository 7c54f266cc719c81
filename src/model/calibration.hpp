#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace kan {

/// The mean gap between confidence and accuracy, over ten ranges of confidence.
class Calibration {
 public:
  void add(std::span<const double> probabilities, int label) {
    const auto given = std::ranges::max_element(probabilities);
    const auto range = static_cast<std::size_t>(*given * static_cast<double>(gaps_.size()));
    gaps_.at(std::min(range, gaps_.size() - 1)) +=
        *given - (given - probabilities.begin() == label ? 1 : 0);
    ++answers_;
  }

  [[nodiscard]] double error() const {
    double total = 0;
    for (const double gap : gaps_) total += std::abs(gap);
    return total / answers_;
  }

 private:
  std::array<double, 10> gaps_{};
  double answers_ = 0;
};

}  // namespace kan
