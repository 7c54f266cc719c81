#pragma once

#include "kernels/cuda/cluster/mailbox.hpp"

namespace kan::cluster {

/// Goes back through the time steps, and replaces the tape's values with gradients. Each block
/// multiplies its own gates' gradients by its rows of the weights, and sends every block that one's
/// share of the result. The shares are added in a fixed order, so the bits repeat.
template <int Blocks>
struct Backward {
  static constexpr int threads = block_threads;
  static constexpr int cluster_blocks = Blocks;
  /// A block has a tile of gradients for each gate of each warp.
  static constexpr int own_tiles = 3 * warps;

  struct Shared {
    Mailbox<Blocks> mailbox;
    std::array<std::array<Fragment, gpu::warp_size>, own_tiles> gradients;
  };

  Pass pass;
  Rows rows;
  const float* output_gradient;

  KAN_DEVICE void operator()(Shared& shared) const {
    const Place<Blocks> at(rows);
    const Weights weights = load_weights(at);
    const float scale = pass.gradient_scale();
    shared.mailbox.open();

    Cells gradient{};  // of the state
    KAN_UNROLL
    for (int i = 0; i < 2; ++i) {
      if (pass.all_states || at.rows[i].length == 0) continue;
      const std::array<float, 2> given = read(at, at.rows[i].sequence);
      gradient[i] = {scale * given[0], scale * given[1]};
    }
    // A sequence that ends earlier has zeros here until then, so it keeps its gradient.
    std::array<Token, 2> next{};
    fetch(at, at.steps - 1, next);
    for (int step = at.steps - 1, round = 0; step >= 0; --step, ++round) {
      const std::array<Token, 2> now = next;
      if (round > 0) shared.mailbox.wait(round - 1);
      fetch(at, step - 1, next);
      if (round > 0) add_shares(at, shared.mailbox, round - 1, gradient);
      const std::array<Gates, 2> gates{retreat(now[0], scale, gradient[0]),
                                       retreat(now[1], scale, gradient[1])};
      if (step > 0) send_shares(at, weights, gates, round, shared);
      KAN_UNROLL
      for (int i = 0; i < 2; ++i) {
        if (step < at.rows[i].length) pass.gates(at.rows[i].first_token + step, at.unit) = gates[i];
      }
    }
    Mailbox<Blocks>::close();
  }

  using Weights = std::array<std::array<HalfPair, own_tiles>, Blocks>;

  /// What a time step reads of one sequence.
  struct Token {
    Gates gates;
    HalfPair entering;
    std::array<float, 2> given;  ///< the output's gradient, if every state is an output
  };

  [[nodiscard]] KAN_DEVICE Weights load_weights(const Place<Blocks>& at) const {
    Weights weights{};
    KAN_UNROLL
    for (int block = 0; block < Blocks; ++block) {
      KAN_UNROLL
      for (int tile = 0; tile < own_tiles; ++tile) {
        const int gate = tile / warps;
        const int to = (at.block * warps + tile % warps) * tile_units + at.pair;
        const int from = (block * warps + at.warp) * tile_units + at.group;
        weights[block][tile] = gpu::pack(pass.recurrent_weight(gate, to, from),
                                         pass.recurrent_weight(gate, to + 1, from));
      }
    }
    return weights;
  }

  [[nodiscard]] KAN_DEVICE std::array<float, 2> read(const Place<Blocks>& at, int row) const {
    std::array<float, 2> given{};
    KAN_UNROLL
    for (int j = 0; j < 2; ++j) {
      if (at.unit + j < pass.hidden)
        given[j] = output_gradient[static_cast<std::size_t>(row) * pass.hidden + at.unit + j];
    }
    return given;
  }

  KAN_DEVICE void fetch(const Place<Blocks>& at, int step, std::array<Token, 2>& tokens) const {
    KAN_UNROLL
    for (int i = 0; i < 2; ++i) {
      if (step < 0 || step >= at.rows[i].length) continue;
      const int token = at.rows[i].first_token + step;
      tokens[i].gates = pass.gates(token, at.unit);
      tokens[i].entering = pass.entering(token, at.unit);
      if (pass.all_states) tokens[i].given = read(at, token);
    }
  }

  static KAN_DEVICE void add_shares(const Place<Blocks>& at, const Mailbox<Blocks>& mailbox,
                                    int round, Cells& gradient) {
    KAN_UNROLL
    for (int block = 0; block < Blocks; ++block) {
      const Fragment share = mailbox.read(round, block * warps + at.warp);
      KAN_UNROLL
      for (int j = 0; j < 2; ++j) {
        gradient[0][j] += gpu::unpack(share.upper, j);
        gradient[1][j] += gpu::unpack(share.lower, j);
      }
    }
  }

  /// Takes one sequence's two units a step back, and returns the gradients of their gates' sums.
  KAN_DEVICE Gates retreat(const Token& token, float scale, std::array<float, 2>& gradient) const {
    std::array<float, 2> to_reset{};
    std::array<float, 2> to_update{};
    std::array<float, 2> to_candidate{};
    std::array<float, 2> to_recurrent{};
    KAN_UNROLL
    for (int j = 0; j < 2; ++j) {
      const float reset = gpu::unpack(token.gates.reset, j);
      const float replace = gpu::unpack(token.gates.update, j);
      const float candidate = gpu::unpack(token.gates.candidate, j);
      const float whole = gradient[j] + scale * token.given[j];
      const float replaced = whole * replace;
      to_candidate[j] = replaced * cells::slope_at(pass.activation, candidate);
      to_recurrent[j] = to_candidate[j] * reset;
      to_reset[j] = to_recurrent[j] * gpu::unpack(token.gates.recurrent, j) * (1 - reset);
      to_update[j] = replaced * (1 - replace) * (gpu::unpack(token.entering, j) - candidate);
      gradient[j] = whole - replaced;
    }
    return {gpu::pack(to_reset[0], to_reset[1]), gpu::pack(to_update[0], to_update[1]),
            gpu::pack(to_candidate[0], to_candidate[1]),
            gpu::pack(to_recurrent[0], to_recurrent[1])};
  }

  // No warp overwrites `gradients` too early: it first waits for the round that each of the others
  // sends after reading them.
  static KAN_DEVICE void send_shares(const Place<Blocks>& at, const Weights& weights,
                                     const std::array<Gates, 2>& gates, int round, Shared& shared) {
    shared.gradients[at.warp][at.lane] = {gates[0].reset, gates[1].reset};
    shared.gradients[warps + at.warp][at.lane] = {gates[0].update, gates[1].update};
    shared.gradients[2 * warps + at.warp][at.lane] = {gates[0].recurrent, gates[1].recurrent};
    gpu::sync_block();
    std::array<gpu::Accumulator, Blocks> shares{};
    KAN_UNROLL
    for (int tile = 0; tile < own_tiles; tile += 2) {
      const Fragment left = shared.gradients[tile][at.lane];
      const Fragment right = shared.gradients[tile + 1][at.lane];
      KAN_UNROLL
      for (int block = 0; block < Blocks; ++block) {
        gpu::multiply_add(shares[block], left, right, weights[block][tile],
                          weights[block][tile + 1]);
      }
    }
    KAN_UNROLL
    for (int block = 0; block < Blocks; ++block) {
      const gpu::Accumulator& share = shares[block];
      shared.mailbox.send(round, block, at.tile,
                          {gpu::pack(share[0], share[1]), gpu::pack(share[2], share[3])});
    }
  }
};

}  // namespace kan::cluster
