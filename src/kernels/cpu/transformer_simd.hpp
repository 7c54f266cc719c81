#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kan::cpu {

/// How one token's bytes stand for its values: value = step * byte + least.
struct TokenScale {
  float step = 0;
  float least = 0;
};

/// How one output's signed bytes stand for its weights, and what those then add up to.
struct WeightScale {
  float step = 0;
  float total = 0;
};

/// The product of all the rows with one panel of a ByteMatrix.
struct BytePanel {
  const std::uint8_t* rows;  ///< [count, inputs]
  std::size_t count, inputs, outputs;
  const std::int8_t* weights;
  std::size_t columns;  ///< the panel's share of the outputs
  float* sums;          ///< [count, outputs], from the panel's first column
};

/// What the transformer asks of one instruction set. Most steps take one token's row, which stays
/// in the first-level cache from a product's sums to the next product's operand.
struct TransformerSimd {
  std::size_t lanes;

  /// Weights that are rounded to this step, or to a larger one, cannot overflow a ByteMatrix's
  /// sums.
  float (*least_safe_step)(std::span<const float> row);
  WeightScale (*quantise_weights)(std::span<const float> row, float least_step, std::int8_t* out);
  TokenScale (*quantise)(std::span<const float> row, std::uint8_t* out);
  void (*multiply_bytes)(const BytePanel& job);
  /// Turns a row of 32-bit integer sums into floats, in place.
  void (*dequantise)(std::span<float> row, TokenScale token, const float* steps,
                     const float* totals, const float* bias);
  void (*round_to_bf16)(std::span<const float> row, std::uint16_t* out);
  void (*add)(std::span<float> row, const float* other);
  void (*gelu)(std::span<float> row);
  void (*normalise)(std::span<float> row, const float* gain, const float* bias, float epsilon);
  /// One text, from [tokens, 3 width] to [tokens, width].
  void (*attend)(const float* projected, std::size_t tokens, std::size_t width, std::size_t heads,
                 float* out);
};

}  // namespace kan::cpu
