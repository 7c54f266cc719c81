// The matrix product that every stage is built on. Highway includes this once per instruction set.
#if defined(KAN_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KAN_TILE_INL
#undef KAN_TILE_INL
#else
#define KAN_TILE_INL
#endif

#include <array>
#include <cstddef>
#include <utility>

#include "kernels/cpu/operands-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kan::cpu::HWY_NAMESPACE {

constexpr std::size_t panel_width = 3 * lanes;

// Three accumulators a row, plus three weights and a broadcast, must fit the register file.
constexpr std::size_t tile_rows = (lanes == 16 || HWY_ARCH_ARM_A64) ? 8 : 4;

/// Starts a fetch into the second-level cache, for use after the next product.
HWY_INLINE void fetch(const float* address) { __builtin_prefetch(address, 0, 2); }

/// out[r] = sum over k of rows[r][k * step] * panel[k], for `Vectors` of the panel's three.
/// Each sum runs in order of k, so a row's result never depends on its neighbours.
template <std::size_t Rows, std::size_t Vectors>
void multiply(const float* const* rows, std::size_t step, const float* HWY_RESTRICT panel,
              std::size_t depth, float* HWY_RESTRICT out) {
  std::array<std::array<Vector, Vectors>, Rows> sums;
  std::array<const float*, Rows> row;
#pragma GCC unroll 8
  for (std::size_t r = 0; r < Rows; ++r) {
    row[r] = rows[r];
#pragma GCC unroll 3
    for (std::size_t v = 0; v < Vectors; ++v) sums[r][v] = hn::Zero(floats);
  }
  const float* const end = panel + (depth + values_per_word - 1) / values_per_word * panel_width;
  for (std::size_t at = 0; panel != end; at += step, panel += panel_width) {
    std::array<Vector, Vectors> weights;
#pragma GCC unroll 3
    for (std::size_t v = 0; v < Vectors; ++v) weights[v] = load(panel + v * lanes);
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Rows; ++r) {
      const Vector value = splat(row[r][at]);
#pragma GCC unroll 3
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[r][v] = multiply_add(value, weights[v], sums[r][v]);
      }
    }
  }
#pragma GCC unroll 8
  for (std::size_t r = 0; r < Rows; ++r) {
#pragma GCC unroll 3
    for (std::size_t v = 0; v < Vectors; ++v) store(sums[r][v], out + r * panel_width + v * lanes);
  }
}

template <std::size_t... Index>
constexpr auto multipliers(std::index_sequence<Index...> /*rows*/) {
  return std::array{std::array{&multiply<Index + 1, 1>...}, std::array{&multiply<Index + 1, 2>...},
                    std::array{&multiply<Index + 1, 3>...}};
}

HWY_INLINE void multiply_tile(const float* const* rows, std::size_t height, std::size_t step,
                              const float* panel, std::size_t depth, std::size_t vectors,
                              float* out) {
  static constexpr auto table = multipliers(std::make_index_sequence<tile_rows>());
  table[vectors - 1][height - 1](rows, step, panel, depth, out);
}

/// The product of up to `tile_rows` rows with a panel.
class Tile {
 public:
  void compute(const float* const* rows, std::size_t height, std::size_t step, const float* panel,
               std::size_t depth, std::size_t vectors = 3) {
    multiply_tile(rows, height, step, panel, depth, vectors, values_.data());
  }

  [[nodiscard]] Vector at(std::size_t row, std::size_t vector) const {
    return load(&values_[row * panel_width + vector * lanes]);
  }

 private:
  alignas(64) std::array<float, tile_rows * panel_width> values_;
};

/// Calls `visit(first, count)` over tiles of near-equal height: 5 + 4 rows run faster than 8 + 1.
template <typename Visit>
HWY_INLINE void for_each_tile(std::size_t rows, const Visit& visit) {
  std::size_t first = 0;
  for (std::size_t left = (rows + tile_rows - 1) / tile_rows; left > 0; --left) {
    const std::size_t count = (rows - first + left - 1) / left;
    visit(first, count);
    first += count;
  }
}

/// Sweeps the panels in alternate directions. The recurrent matrix just overflows a 1 MB cache,
/// so each step starts with the panels that the last one left there.
HWY_INLINE std::size_t back_and_forth(std::size_t index, std::size_t count, int step) {
  return step % 2 == 0 ? index : count - 1 - index;
}

}  // namespace kan::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
