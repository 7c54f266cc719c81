#pragma once

#include <span>
#include <vector>

#include "base/state.hpp"

namespace kan {

/// A constant linear layer on the CPU, in full precision. Any number of threads may apply it.
class Linear {
 public:
  /// `weight` is [outputs, inputs], as in PyTorch.
  Linear(const Array<float>& weight, std::vector<float> bias);

  [[nodiscard]] std::int64_t outputs() const { return std::ssize(bias_); }

  /// [rows, inputs] to [rows, outputs].
  Array<float> operator()(std::span<const float> rows) const;
  Array<float> operator()(const Array<float>& rows) const { return (*this)(rows.values); }
  void apply(std::span<const float> rows, float* out) const;

 private:
  std::size_t inputs_;
  std::vector<float> panels_;
  std::vector<float> bias_;
};

}  // namespace kan
