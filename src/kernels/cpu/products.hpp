#pragma once

#include <memory>

#include "kernels/cpu/buffer.hpp"
#include "kernels/cpu/transformer_simd.hpp"
#include "kernels/transformer.hpp"

/// A transformer's linear layers, in each precision.
namespace kan::cpu {

/// Products may read and write past the last row, up to a multiple of this.
constexpr std::size_t row_multiple = 8;

/// A batch's rows, in the number format of the product that will read them.
struct Operand {
  Buffer rows;
  std::vector<TokenScale> scales;
};

/// Constant, so threads share it. A row's result depends on no other row.
class Product {
 public:
  virtual ~Product() = default;

  /// The operand must have room for its rows as floats.
  virtual void take(std::span<const float> row, std::size_t index, Operand& operand) const = 0;
  virtual void multiply(const Operand& operand, std::size_t rows, float* sums) const = 0;
  /// Turns a row of sums into the layer's outputs.
  virtual void finish(std::span<float> sums, std::size_t index, const Operand& operand) const = 0;
};

/// What `automatic` stands for. Throws InputError for a precision that this processor or build
/// lacks. The first call fixes the process's instruction set.
Precision choose_precision(Precision wanted, std::string_view instruction_set);

/// In int8 or bf16. oneDNN multiplies, except for int8 on AVX2 or AVX-512 without VNNI.
std::unique_ptr<Product> make_narrow_product(Affine layer, Precision precision,
                                             const TransformerSimd& simd);

}  // namespace kan::cpu
