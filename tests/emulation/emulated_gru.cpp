#include "emulation/emulated_gru.hpp"

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "emulation/emulator.hpp"
#include "kernels/cuda/cluster_gru.hpp"

namespace kan::test {
namespace {

class EmulatedQueue {
 public:
  // A GPU's buffers only grow. These have the exact size, so that an overrun shows.
  void* reserve(int slot, std::size_t bytes) {
    buffers_.erase(slot);
    return buffers_.emplace(slot, bytes).first->second.bytes.data();
  }

  template <typename Kernel>
  static void launch_blocks(int count, const Kernel& kernel) {
    using Shared = Kernel::Shared;
    emulate({count, Kernel::threads, Kernel::cluster_blocks, sizeof(Shared)},
            [&](void* shared) { kernel(*static_cast<Shared*>(shared)); });
  }

  static void multiply(const HalfGemm& gemm) {
    const auto matrix = [](const void* values, int rows, int columns, int stride, bool transposed,
                           at::ScalarType type) {
      TORCH_CHECK(stride >= (transposed ? columns : rows), "cuBLAS would refuse this stride");
      return at::from_blob(const_cast<void*>(values), {rows, columns},
                           {transposed ? stride : 1, transposed ? 1 : stride}, type);
    };
    const at::Tensor left =
        matrix(gemm.left, gemm.m, gemm.k, gemm.left_stride, gemm.transpose_left, at::kHalf);
    const at::Tensor right =
        matrix(gemm.right, gemm.k, gemm.n, gemm.right_stride, gemm.transpose_right, at::kHalf);
    matrix(gemm.out, gemm.m, gemm.n, gemm.m, false, gemm.half_out ? at::kHalf : at::kFloat)
        .t()
        .copy_(right.t().to(at::kFloat).mm(left.t().to(at::kFloat)));
  }

 private:
  std::map<int, GuardedBuffer> buffers_;
};

}  // namespace

GuardedBuffer::GuardedBuffer(std::size_t size) {
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t usable = (size + page - 1) / page * page;
  void* const start =
      mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  pages_ = {static_cast<std::byte*>(start), usable + page};
  std::memset(start, 0xff, usable);
  mprotect(&pages_[usable], page, PROT_NONE);
  bytes = pages_.subspan(usable - size, size);
}

GuardedBuffer::~GuardedBuffer() { munmap(pages_.data(), pages_.size()); }

void* GuardedMemory::upload(const void* host, std::size_t bytes) {
  return std::memcpy(buffers_.emplace_back(bytes).bytes.data(), host, bytes);
}

void GuardedMemory::download(void* host, const void* device, std::size_t bytes) {
  std::memcpy(host, device, bytes);
}

std::unique_ptr<Gru> make_emulated_gru() { return std::make_unique<ClusterGru<EmulatedQueue>>(); }

}  // namespace kan::test
