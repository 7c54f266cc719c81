#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/portable.hpp"

namespace kan {

/// sums = norm(sums + residual), row by row in bf16. A warp keeps its row in registers, so that
/// memory is read and written once.
struct AddNorm {
  static constexpr std::size_t lanes = 32;
  static constexpr std::size_t pack_size = 8;
  static constexpr std::size_t packs_a_lane = 4;

  /// The most that a lane loads at once: pairs of bf16, each with its first in the low bits.
  struct alignas(16) Pack {
    std::array<std::uint32_t, pack_size / 2> pairs;
  };
  using Values = std::array<float, pack_size>;

  static constexpr bool fits(std::size_t width) {
    return width % pack_size == 0 && width <= lanes * pack_size * packs_a_lane;
  }

  std::size_t rows, width;
  Pack* sums;
  const Pack *residual, *gain, *bias;
  float epsilon;

  /// All the lanes of a row call this together. `total` adds a number over them.
  template <typename Total>
  KAN_DEVICE void operator()(std::size_t row, std::size_t lane, const Total& total) const {
    const std::size_t packs = width / pack_size;
    std::array<Values, packs_a_lane> own{};
    const auto for_own_packs = [&](const auto& visit) {
      KAN_UNROLL
      for (std::size_t i = 0; i < packs_a_lane; ++i) {
        if (const std::size_t pack = i * lanes + lane; pack < packs) visit(own[i], pack);
      }
    };
    float sum = 0;
    for_own_packs([&](Values& values, std::size_t pack) {
      values = widened(sums[row * packs + pack]);
      const Values more = widened(residual[row * packs + pack]);
      for (std::size_t k = 0; k < pack_size; ++k) sum += values[k] += more[k];
    });
    const float mean = total(sum) / static_cast<float>(width);
    float squares = 0;
    for_own_packs([&](Values& values, std::size_t /*pack*/) {
      for (float& value : values) {
        value -= mean;
        squares += value * value;
      }
    });
    const float scale = 1 / std::sqrt(total(squares) / static_cast<float>(width) + epsilon);
    for_own_packs([&](Values& values, std::size_t pack) {
      const Values gains = widened(gain[pack]);
      const Values biases = widened(bias[pack]);
      for (std::size_t k = 0; k < pack_size; ++k)
        values[k] = values[k] * scale * gains[k] + biases[k];
      sums[row * packs + pack] = narrowed(values);
    });
  }

 private:
  KAN_DEVICE static Values widened(Pack pack) {
    Values values{};
    for (std::size_t k = 0; k < pack_size; ++k) {
      const std::uint32_t pair = pack.pairs[k / 2];
      const std::uint32_t bits = k % 2 == 0 ? pair << 16 : pair & 0xffff'0000U;
      std::memcpy(&values[k], &bits, sizeof bits);
    }
    return values;
  }

  /// Ties go to the even neighbour. CUDA's NaN, 0x7fffffff, would be rounded to -0.
  KAN_DEVICE static Pack narrowed(const Values& values) {
    Pack pack{};
    for (std::size_t k = 0; k < pack_size; ++k) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, &values[k], sizeof bits);
      const bool is_nan = (bits & 0x7fff'ffffU) > 0x7f80'0000U;
      const std::uint32_t half = is_nan ? 0x7fc0U : (bits + 0x7fffU + (bits >> 16 & 1U)) >> 16;
      pack.pairs[k / 2] |= half << (16 * (k % 2));
    }
    return pack;
  }
};

}  // namespace kan
