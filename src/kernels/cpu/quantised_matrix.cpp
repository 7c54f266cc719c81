#include "kernels/quantised_matrix.hpp"

#include <algorithm>

#include "kernels/cpu/products.hpp"
#include "kernels/cpu/simd.hpp"

namespace kan {

QuantisedMatrix::QuantisedMatrix(Array<float> weight)
    : outputs_(weight.shape.at(0)),
      inputs_(weight.shape.at(1)),
      product_(cpu::make_narrow_product({std::move(weight), std::vector<float>(outputs_)},
                                        cpu::choose_precision(Precision::int8, "auto"),
                                        cpu::fastest_simd().transformer)) {}

void QuantisedMatrix::add_product(std::span<const float> rows, std::span<float> sums) const {
  constexpr std::size_t room = rows_at_once + cpu::row_multiple;
  thread_local cpu::Operand operand{.scales = std::vector<cpu::TokenScale>(room)};
  thread_local cpu::Buffer scratch;
  operand.rows.reserve(room * inputs_);
  const std::span products(scratch.reserve(room * outputs_), room * outputs_);
  const std::size_t all = rows.size() / inputs_;
  for (std::size_t first = 0; first < all; first += rows_at_once) {
    const std::size_t count = std::min(rows_at_once, all - first);
    for (std::size_t i = 0; i < count; ++i)
      product_->take(rows.subspan((first + i) * inputs_, inputs_), i, operand);
    product_->multiply(operand, count, products.data());
    for (std::size_t i = 0; i < count; ++i) {
      const std::span<float> row = products.subspan(i * outputs_, outputs_);
      product_->finish(row, i, operand);
      cpu::fastest_simd().transformer.add(sums.subspan((first + i) * outputs_, outputs_),
                                          row.data());
    }
  }
}

}  // namespace kan
