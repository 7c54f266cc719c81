#pragma once

#include "kernels/cuda/cluster/mailbox.hpp"

namespace kan::cluster {

/// Takes each cluster's sequences through all their time steps. A warp keeps its units' recurrent
/// weights in registers, and sends their new states to every block of the cluster.
template <int Blocks>
struct Forward {
  static constexpr int threads = block_threads;
  static constexpr int cluster_blocks = Blocks;
  using Shared = Mailbox<Blocks>;

  Pass pass;
  Rows rows;
  float* output;

  KAN_DEVICE void operator()(Shared& mailbox) const {
    const Place<Blocks> at(rows);
    const Weights weights = load_weights(at);
    mailbox.open();

    Cells state{};
    Fragment entering{};
    std::array<Gates, 2> next{};
    fetch(at, 0, next);
    for (int step = 0; step < at.steps; ++step) {
      std::array<Gates, 2> gates = next;
      if (step > 0) mailbox.wait(step - 1);
      // The next step's projections are on their way while this one computes.
      fetch(at, step + 1, next);
      const Sums sums = recurrent_sums(weights, mailbox, step);
      KAN_UNROLL
      for (int i = 0; i < 2; ++i) advance(sums, i, step < at.rows[i].length, gates[i], state[i]);
      const Fragment leaving{gpu::pack(state[0][0], state[0][1]),
                             gpu::pack(state[1][0], state[1][1])};
      if (step + 1 < at.steps) {
        KAN_UNROLL
        for (int block = 0; block < Blocks; ++block) mailbox.send(step, block, at.tile, leaving);
      }
      record(at, 0, step, gates[0], entering.upper, state[0]);
      record(at, 1, step, gates[1], entering.lower, state[1]);
      entering = leaving;
    }
    KAN_UNROLL
    for (int i = 0; i < 2; ++i) {
      if (!pass.all_states && at.rows[i].length > 0) write(at, at.rows[i].sequence, state[i]);
    }
    Shared::close();
  }

  static constexpr int tiles = Blocks * warps;
  using Sums = std::array<gpu::Accumulator, 3>;

  struct Weights {
    std::array<std::array<HalfPair, tiles>, 3> recurrent;
    std::array<std::array<float, 2>, 3> bias;
  };

  [[nodiscard]] KAN_DEVICE Weights load_weights(const Place<Blocks>& at) const {
    Weights weights{};
    const int to = at.tile * tile_units + at.group;
    KAN_UNROLL
    for (int gate = 0; gate < 3; ++gate) {
      KAN_UNROLL
      for (int tile = 0; tile < tiles; ++tile) {
        const int from = tile * tile_units + at.pair;
        weights.recurrent[gate][tile] = gpu::pack(pass.recurrent_weight(gate, to, from),
                                                  pass.recurrent_weight(gate, to, from + 1));
      }
      KAN_UNROLL
      for (int j = 0; j < 2; ++j) {
        if (at.unit + j < pass.hidden)
          weights.bias[gate][j] = pass.weights.bias_hh[gate * pass.hidden + at.unit + j];
      }
    }
    return weights;
  }

  KAN_DEVICE void fetch(const Place<Blocks>& at, int step, std::array<Gates, 2>& gates) const {
    KAN_UNROLL
    for (int i = 0; i < 2; ++i) {
      if (step < at.rows[i].length) gates[i] = pass.gates(at.rows[i].first_token + step, at.unit);
    }
  }

  static KAN_DEVICE Sums recurrent_sums(const Weights& weights, const Shared& mailbox, int step) {
    Sums sums{};
    KAN_UNROLL
    for (int gate = 0; gate < 3; ++gate) {
      const auto& bias = weights.bias[gate];
      sums[gate] = {bias[0], bias[1], bias[0], bias[1]};
    }
    if (step == 0) return sums;
    KAN_UNROLL
    for (int tile = 0; tile < tiles; tile += 2) {
      const Fragment left = mailbox.read(step - 1, tile);
      const Fragment right = mailbox.read(step - 1, tile + 1);
      KAN_UNROLL
      for (int gate = 0; gate < 3; ++gate) {
        gpu::multiply_add(sums[gate], left, right, weights.recurrent[gate][tile],
                          weights.recurrent[gate][tile + 1]);
      }
    }
    return sums;
  }

  /// Moves one sequence's two units on, and turns their projections into the gates' values.
  KAN_DEVICE void advance(const Sums& sums, int i, bool is_live, Gates& gates,
                          std::array<float, 2>& state) const {
    std::array<float, 2> reset{};
    std::array<float, 2> replace{};
    std::array<float, 2> candidate{};
    KAN_UNROLL
    for (int j = 0; j < 2; ++j) {
      const int cell = 2 * i + j;
      reset[j] = gpu::sigmoid(gpu::unpack(gates.reset, j) + sums[0][cell]);
      replace[j] = gpu::sigmoid(-gpu::unpack(gates.update, j) - sums[1][cell]);
      const float sum = gpu::unpack(gates.candidate, j) + reset[j] * sums[2][cell];
      candidate[j] = pass.activation == Activation::tanh ? 2 * gpu::sigmoid(2 * sum) - 1
                                                         : cells::clip_leakily(sum);
      if (is_live) state[j] += replace[j] * (candidate[j] - state[j]);
    }
    gates = {gpu::pack(reset[0], reset[1]), gpu::pack(replace[0], replace[1]),
             gpu::pack(candidate[0], candidate[1]), gpu::pack(sums[2][2 * i], sums[2][2 * i + 1])};
  }

  KAN_DEVICE void record(const Place<Blocks>& at, int i, int step, const Gates& gates,
                         HalfPair entering, const std::array<float, 2>& state) const {
    if (step >= at.rows[i].length) return;
    const int token = at.rows[i].first_token + step;
    if (pass.keep_tape) {
      pass.gates(token, at.unit) = gates;
      pass.entering(token, at.unit) = entering;
    }
    if (pass.all_states) write(at, token, state);
  }

  KAN_DEVICE void write(const Place<Blocks>& at, int row, const std::array<float, 2>& state) const {
    KAN_UNROLL
    for (int j = 0; j < 2; ++j) {
      if (at.unit + j < pass.hidden)
        output[static_cast<std::size_t>(row) * pass.hidden + at.unit + j] = state[j];
    }
  }
};

}  // namespace kan::cluster
