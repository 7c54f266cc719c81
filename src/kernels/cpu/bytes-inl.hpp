// ByteMatrix's kernel. Highway includes this once per instruction set.
#if defined(KAN_BYTES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KAN_BYTES_INL
#undef KAN_BYTES_INL
#else
#define KAN_BYTES_INL
#endif

#include <array>
#include <cstring>

#include "kernels/cpu/byte_matrix.hpp"
#include "kernels/cpu/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kan::cpu::HWY_NAMESPACE {

using Integers = hn::Vec<decltype(integers)>;

// A tile's sums, and one row's four inputs, must fit the register file.
constexpr std::size_t byte_tile_rows = lanes == 16 ? 4 : 2;
using ByteTile = std::array<std::array<Integers, ByteMatrix::panel_vectors>, byte_tile_rows>;

inline float least_safe_step(std::span<const float> row) {
  // An input is at most 255, so an eight's weights of one sign may add up to 128. Rounding may add
  // half a step to each.
  constexpr float most_steps = 128 - 8 * 0.5F;
  constexpr hn::FixedTag<float, 4> word;
  const auto zero = hn::Zero(word);
  auto most = zero;
  for (std::size_t strip = 0; strip < row.size(); strip += ByteMatrix::strip_depth) {
    auto above = zero;
    auto below = zero;
    const std::size_t end = std::min(strip + ByteMatrix::strip_depth, row.size());
    for (std::size_t k = strip; k < end; k += 4) {
      const auto weights =
          k + 4 <= end ? hn::LoadU(word, &row[k]) : hn::LoadN(word, &row[k], end - k);
      above = hn::Add(above, hn::Max(weights, zero));
      below = hn::Sub(below, hn::Min(weights, zero));
    }
    most = hn::Max(most, hn::Max(hn::Add(above, hn::Reverse2(word, above)),
                                 hn::Add(below, hn::Reverse2(word, below))));
  }
  return hn::ReduceMax(word, most) / most_steps;
}

/// Adds one strip of a row's products to its sums.
HWY_INLINE void add_strip(const std::uint8_t* row, const std::int8_t* strip,
                          ByteTile::value_type& sums) {
  constexpr hn::Repartition<std::uint8_t, Floats> inputs;
  constexpr hn::Repartition<std::int8_t, Floats> weights;
  constexpr hn::Repartition<std::int16_t, Floats> shorts;
  // This makes the compiler load the weights again for each row. To keep them it would spill sums.
  asm volatile("" : "+r"(strip));
#pragma GCC unroll 4
  for (std::size_t v = 0; v < ByteMatrix::panel_vectors; ++v) {
    const auto pairs = [&](std::size_t word) HWY_ATTR {
      std::int32_t four = 0;
      std::memcpy(&four, row + 4 * word, sizeof four);
      return hn::SatWidenMulPairwiseAdd(shorts, hn::BitCast(inputs, hn::Set(integers, four)),
                                        hn::Load(weights, strip + 4 * lanes * word));
    };
    const auto eights = hn::Add(hn::Add(hn::Add(pairs(0), pairs(1)), pairs(2)), pairs(3));
    sums[v] = hn::Add(sums[v], hn::WidenMulPairwiseAdd(integers, eights, hn::Set(shorts, 1)));
    strip += ByteMatrix::strip_depth * lanes;
  }
}

inline void multiply_bytes(const BytePanel& job) {
  constexpr std::size_t width = ByteMatrix::panel_vectors * lanes;
  for (std::size_t first = 0; first < job.count; first += byte_tile_rows) {
    ByteTile sums;
#pragma GCC unroll 4
    for (std::size_t r = 0; r < byte_tile_rows; ++r) {
#pragma GCC unroll 4
      for (std::size_t v = 0; v < ByteMatrix::panel_vectors; ++v) sums[r][v] = hn::Zero(integers);
    }
    for (std::size_t k = 0; k < job.inputs; k += ByteMatrix::strip_depth) {
#pragma GCC unroll 4
      for (std::size_t r = 0; r < byte_tile_rows; ++r)
        add_strip(job.rows + (first + r) * job.inputs + k, job.weights + k * width, sums[r]);
    }
#pragma GCC unroll 4
    for (std::size_t r = 0; r < byte_tile_rows; ++r) {
      float* const out = job.sums + (first + r) * job.outputs;
#pragma GCC unroll 4
      for (std::size_t v = 0; v < ByteMatrix::panel_vectors; ++v) {
        const Vector bits = hn::BitCast(floats, sums[r][v]);
        if ((v + 1) * lanes <= job.columns) {
          hn::StoreU(bits, floats, out + v * lanes);
        } else if (v * lanes < job.columns) {
          hn::StoreN(bits, floats, out + v * lanes, job.columns - v * lanes);
        }
      }
    }
  }
}

}  // namespace kan::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
