#pragma once

#include <cstddef>
#include <functional>

/// kernels/cuda/primitives.hpp on the host. Each GPU thread is a fibre, warps run in a random
/// order, and stores between blocks arrive late. It checks a kernel's indices, arithmetic and
/// protocol, and says nothing of the GPU's own instructions or of speed.
namespace kan::test {

struct Grid {
  int blocks;
  int threads;
  int cluster_blocks;
  std::size_t shared_bytes;
};

/// Calls `kernel` on every thread with its block's shared memory, which starts as garbage. Throws
/// std::runtime_error at a trap, a deadlock or a misuse of a barrier.
void emulate(const Grid& grid, const std::function<void(void* shared)>& kernel);

/// The next store between blocks never arrives.
void lose_next_store();

}  // namespace kan::test
