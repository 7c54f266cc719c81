#pragma once

#include <memory>
#include <span>

#include "base/state.hpp"

namespace kan {

namespace cpu {
class Product;
}

/// A constant matrix that multiplies rows in int8, as the CPU's transformer does. A row's result
/// depends on no other row, and any number of threads may multiply.
class QuantisedMatrix {
 public:
  /// So many rows pay for one pass over the weights.
  static constexpr std::size_t rows_at_once = 192;

  /// `weight` is [outputs, inputs]. Throws InputError in a build without int8.
  explicit QuantisedMatrix(Array<float> weight);

  /// Adds the product of [rows, inputs] to [rows, outputs].
  void add_product(std::span<const float> rows, std::span<float> sums) const;

 private:
  std::size_t outputs_, inputs_;
  std::shared_ptr<const cpu::Product> product_;
};

}  // namespace kan
