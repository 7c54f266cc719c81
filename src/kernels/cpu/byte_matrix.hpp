#pragma once

#include "kernels/cpu/buffer.hpp"
#include "kernels/cpu/transformer_simd.hpp"

namespace kan::cpu {

/// Signed bytes that multiply rows of unsigned ones, on a processor without VNNI. That adds pairs
/// of products in 16 bits, and widening each pair costs as much as multiplying. So this adds eight
/// products before it widens, and takes only weights with which they cannot overflow.
///
/// A strip is 16 inputs. Those with k % 4 < 2 are one such eight, and the rest are another.
class ByteMatrix {
 public:
  static constexpr std::size_t strip_depth = 16;
  static constexpr std::size_t panel_vectors = 4;

  /// `weights` are [outputs, inputs], rounded to no less than `least_safe_step`.
  ByteMatrix(std::span<const std::int8_t> weights, std::size_t outputs,
             const TransformerSimd& simd);

  /// The sums are 32-bit integers. It reads and writes rows up to a multiple of four, and reads a
  /// strip more.
  void multiply(const void* rows, std::size_t count, float* sums) const;

 private:
  const TransformerSimd& simd_;
  std::size_t outputs_, inputs_;
  std::size_t depth_;  ///< the inputs, in whole strips
  Buffer panels_;      ///< [panel][strip][vector][4 words][lanes], with four weights in a word
};

}  // namespace kan::cpu
