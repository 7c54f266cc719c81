#pragma once

#include "kernels/cuda/cluster/layout.hpp"
#include "kernels/dropout.hpp"

/// The kernels around the recurrence, which carry numbers into fp16 and back.
namespace kan::cluster {

/// The shape of a kernel whose blocks work alone, with a warp for each row of its work.
struct WarpPerRow {
  static constexpr int threads = block_threads;
  static constexpr int cluster_blocks = 1;
  struct Shared {};

  static int blocks_for(int rows) { return (rows + warps - 1) / warps; }
  static KAN_DEVICE int own_row() {
    return gpu::block_index() * warps + gpu::thread_index() / gpu::warp_size;
  }
  static KAN_DEVICE int lane() { return gpu::thread_index() % gpu::warp_size; }
};

/// Fills the inputs' part of `factors`, and then `projection`, which is weight_ih and its bias in
/// the tape's order. The rows after the last token are zeros, so they add to no gradient.
struct StageInputs : WarpPerRow {
  Pass pass;
  const float* table;
  const std::int32_t* table_rows;
  const std::uint32_t* dropout_keys;
  float dropout_rate;
  int tokens, padded_tokens;
  HalfPair* projection;  ///< [tape_width][padded_input]

  [[nodiscard]] int blocks() const { return blocks_for(padded_tokens + pass.tape_width()); }

  KAN_DEVICE void operator()(Shared& /*shared*/) const {
    const int row = own_row();
    if (row == 0 && lane() == 0) *pass.largest_bits = 0;
    if (row < tokens) {
      stage_token(row);
    } else if (row < padded_tokens) {
      fill(pass.factors_of(row), pass.factor_width(), [](int /*column*/) { return 0.0F; });
    } else {
      stage_weights(row - padded_tokens);
    }
  }

  template <typename Value>
  static KAN_DEVICE void fill(HalfPair* out, int count, const Value& value) {
    for (int i = 2 * lane(); i < count; i += 2 * gpu::warp_size)
      out[i / 2] = gpu::pack(value(i), value(i + 1));
  }

  KAN_DEVICE void stage_token(int token) const {
    const std::size_t row = table_rows != nullptr ? table_rows[token] : token;
    const float* const word = table + row * pass.input;
    const std::uint32_t key = dropout_keys != nullptr ? dropout_keys[token] : 0;
    fill(pass.factors_of(token), pass.padded_input, [&](int column) {
      if (column >= pass.input) return column == pass.input ? 1.0F : 0.0F;
      if (dropout_keys == nullptr) return word[column];
      return word[column] * dropout::factor(key, column, dropout_rate);
    });
  }

  KAN_DEVICE void stage_weights(int slot) const {
    const int unit = slot / (2 * tape_planes) * 2 + slot % 2;
    const int plane = slot / 2 % tape_planes;
    const int source = plane * pass.hidden + unit;
    fill(projection + slot * (pass.padded_input / 2), pass.padded_input, [&](int column) {
      if (plane == 3 || unit >= pass.hidden || column > pass.input) return 0.0F;
      return column < pass.input ? pass.weights.weight_ih[source * pass.input + column]
                                 : pass.weights.bias_ih[source];
    });
  }
};

/// Finds the largest magnitude in the output's gradient, from which its scale follows.
struct FindLargest : WarpPerRow {
  Pass pass;
  const float* output_gradient;
  int rows;

  [[nodiscard]] int blocks() const { return blocks_for(rows); }

  KAN_DEVICE void operator()(Shared& /*shared*/) const {
    if (own_row() >= rows) return;
    const float* const values = output_gradient + static_cast<std::size_t>(own_row()) * pass.hidden;
    constexpr std::uint32_t all_but_sign = 0x7fffffff;
    std::uint32_t largest = 0;
    for (int i = lane(); i < pass.hidden; i += gpu::warp_size)
      largest = std::max(largest, gpu::bits_of(values[i]) & all_but_sign);
    gpu::raise_to_magnitude(pass.largest_bits, largest);
  }
};

/// Takes the scale off the sums of the tape times the factors, and lays them out as PyTorch does.
struct ExportGradients : WarpPerRow {
  Pass pass;
  const float* sums;  ///< [tape_width][factor_width]
  const float* learning_units;
  GruTensors<float> out;

  [[nodiscard]] int blocks() const { return blocks_for(3 * pass.hidden); }

  KAN_DEVICE void operator()(Shared& /*shared*/) const {
    const int row = own_row();
    if (row >= 3 * pass.hidden) return;
    const int gate = row / pass.hidden;
    const int unit = row % pass.hidden;
    const bool learns = learning_units == nullptr || learning_units[unit] != 0;
    const float unscale = 1 / pass.gradient_scale();
    const auto sum = [&](int plane, int column) {
      const int slot = (unit / 2 * tape_planes + plane) * 2 + unit % 2;
      return learns ? unscale * sums[slot * pass.factor_width() + column] : 0;
    };
    // The reset gate scales the candidate's recurrent sum, which so has a gradient of its own.
    const int recurrent = gate == 2 ? 3 : gate;
    for (int i = lane(); i < pass.input; i += gpu::warp_size)
      out.weight_ih[row * pass.input + i] = sum(gate, i);
    for (int i = lane(); i < pass.hidden; i += gpu::warp_size)
      out.weight_hh[row * pass.hidden + i] = sum(recurrent, pass.padded_input + i);
    if (lane() != 0) return;
    out.bias_ih[row] = sum(gate, pass.input);
    out.bias_hh[row] = sum(recurrent, pass.input);
  }
};

}  // namespace kan::cluster
