#pragma once

#include <span>
#include <vector>

namespace kan::analytic {

/// logits = weight (x - centre) + bias
struct Head {
  [[nodiscard]] std::size_t classes() const { return bias.size(); }
  [[nodiscard]] std::span<const float> row(std::size_t label) const {
    return std::span(weight).subspan(label * centre.size(), centre.size());
  }

  [[nodiscard]] std::vector<float> logits(std::span<const float> vector) const {
    std::vector<float> found;
    for (std::size_t label = 0; label < classes(); ++label) {
      const std::span<const float> weights = row(label);
      double sum = bias[label];
      for (std::size_t i = 0; i < centre.size(); ++i)
        sum += weights[i] * (double{vector[i]} - centre[i]);
      found.push_back(static_cast<float>(sum));
    }
    return found;
  }

  bool operator==(const Head&) const = default;

  std::vector<float> weight;  ///< [classes, width]
  std::vector<float> bias;
  std::vector<float> centre;
};

}  // namespace kan::analytic
