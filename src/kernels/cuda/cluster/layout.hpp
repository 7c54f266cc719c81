#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/cuda/cells.hpp"
#include "kernels/cuda/primitives.hpp"
#include "kernels/gru.hpp"

/// The kernels of ClusterGru. Each is a value with the number of its `threads` and of the
/// `cluster_blocks` that work together, and a call operator that takes the block's `Shared` memory.
/// This file has what they share: how units and tokens are spread over threads and buffers.
namespace kan::cluster {

using cells::Row;
using gpu::Fragment;
using gpu::HalfPair;

constexpr int warps = 8;
constexpr int block_threads = warps * gpu::warp_size;
/// A warp owns one tile of units, which is the width of a tensor core's result.
constexpr int tile_units = 8;
constexpr int block_units = warps * tile_units;
/// A cluster takes as many sequences as a tensor core's result has rows.
constexpr int cluster_rows = 16;
/// Stores between blocks need a cluster of two, and every GPU that has clusters allows eight.
constexpr int fewest_blocks = 2;
constexpr int most_blocks = 8;

/// Sequences, longest first. They travel as a kernel's argument, which needs no copy to the GPU.
using Rows = std::array<Row, 256>;

/// One token's tape for two neighbouring units. It first holds the input's projections, then the
/// values that the backward pass needs, and at last the gradients of the gates' sums. Among the
/// values, `update` is one minus that gate, which stays precise where a unit remembers for long.
struct alignas(16) Gates {
  HalfPair reset, update, candidate, recurrent;
};
/// The fp16 numbers that a unit has in the tape.
constexpr int tape_planes = 4;

/// What the kernels of one forward and backward pass share.
struct Pass {
  int input, hidden;
  int padded_input;  ///< with a column of ones, whose weights are the biases
  int padded_hidden;
  Activation activation;
  bool all_states, keep_tape;
  GruTensors<const float> weights;
  Gates* tape;  ///< [tokens][padded_hidden / 2]
  /// [tokens][factor_width]: each token's input, and then the state that it met.
  HalfPair* factors;
  std::uint32_t* largest_bits;  ///< of the magnitudes in the output's gradient

  [[nodiscard]] KAN_HOST_DEVICE int factor_width() const { return padded_input + padded_hidden; }
  [[nodiscard]] KAN_HOST_DEVICE int tape_width() const { return tape_planes * padded_hidden; }

  [[nodiscard]] KAN_DEVICE HalfPair* factors_of(int token) const {
    return factors + static_cast<std::size_t>(token) * (factor_width() / 2);
  }
  [[nodiscard]] KAN_DEVICE HalfPair& entering(int token, int unit) const {
    return factors_of(token)[(padded_input + unit) / 2];
  }
  [[nodiscard]] KAN_DEVICE Gates& gates(int token, int unit) const {
    return tape[static_cast<std::size_t>(token) * (padded_hidden / 2) + unit / 2];
  }

  [[nodiscard]] KAN_DEVICE float recurrent_weight(int gate, int to, int from) const {
    return to < hidden && from < hidden ? weights.weight_hh[(gate * hidden + to) * hidden + from]
                                        : 0;
  }

  /// A power of two that brings the output's largest gradient to between 16 and 32, which leaves
  /// fp16 room for gradients that grow or fade on their way back.
  [[nodiscard]] KAN_DEVICE float gradient_scale() const {
    constexpr int bias = 127;
    constexpr int fraction_bits = 23;
    const int exponent = static_cast<int>(*largest_bits >> fraction_bits) - bias;
    return gpu::float_of((bias + 4 - std::clamp(exponent, -100, 100)) << fraction_bits);
  }
};

/// A thread's four cells, which are two sequences by two units.
using Cells = std::array<std::array<float, 2>, 2>;

/// Where a thread stands in its cluster. Its cells lie as in a tensor core's result, which is also
/// the layout of the next step's left operand, so states are sent on as they are.
template <int Blocks>
struct Place {
  KAN_DEVICE explicit Place(const Rows& all)
      : rows{all[first_row + group], all[first_row + group + cluster_rows / 2]},
        steps(all[first_row].length) {}

  int block = gpu::block_index() % Blocks;
  int warp = gpu::thread_index() / gpu::warp_size;
  int lane = gpu::thread_index() % gpu::warp_size;
  int group = lane / 4;
  int pair = lane % 4 * 2;
  int tile = block * warps + warp;
  int unit = tile * tile_units + pair;  ///< the first of its two
  int first_row = gpu::block_index() / Blocks * cluster_rows;
  std::array<Row, 2> rows;
  int steps;  ///< of the cluster's longest sequence
};

}  // namespace kan::cluster
