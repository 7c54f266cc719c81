#pragma once

#include "kernels/cuda/cluster/layout.hpp"

namespace kan::cluster {

/// Shared memory in which every warp of the cluster leaves one tile for this block, round after
/// round. Two buffers suffice: nobody can send round n + 2 before it has this block's round n + 1,
/// which each warp here sends only after it has read round n.
template <int Blocks>
class Mailbox {
 public:
  /// Every thread of the cluster calls it, before any of them sends.
  KAN_DEVICE void open() {
    if (gpu::thread_index() == 0) {
      for (gpu::Barrier& barrier : arrived_) {
        gpu::start_barrier(&barrier);
        gpu::arrive_expecting(&barrier, sizeof(Buffer));
      }
    }
    gpu::sync_cluster();
  }

  /// Every thread calls it last, since a block's shared memory must outlive all stores to it.
  static KAN_DEVICE void close() { gpu::sync_cluster(); }

  KAN_DEVICE void send(int round, int block, int tile, Fragment value) {
    gpu::store_in_block(block, &buffers_[round & 1][tile][lane()], value, &arrived_[round & 1]);
  }

  /// A round that never arrives ends the kernel, so that it cannot hold the GPU.
  KAN_DEVICE void wait(int round) {
    constexpr std::uint32_t patience_ticks = 5;
    gpu::Barrier* const barrier = &arrived_[round & 1];
    const int parity = round >> 1 & 1;
    if (!gpu::phase_has_ended(barrier, parity)) {
      const std::uint32_t started = gpu::slow_clock();
      while (!gpu::phase_has_ended(barrier, parity)) {
        if (gpu::slow_clock() - started > patience_ticks) gpu::trap();
      }
    }
    if (gpu::thread_index() == 0) gpu::arrive_expecting(barrier, sizeof(Buffer));
    gpu::sync_warp();
  }

  [[nodiscard]] KAN_DEVICE Fragment read(int round, int tile) const {
    return buffers_[round & 1][tile][lane()];
  }

 private:
  using Buffer = std::array<std::array<Fragment, gpu::warp_size>, Blocks * warps>;

  static KAN_DEVICE int lane() { return gpu::thread_index() % gpu::warp_size; }

  std::array<Buffer, 2> buffers_;
  std::array<gpu::Barrier, 2> arrived_;
};

}  // namespace kan::cluster
