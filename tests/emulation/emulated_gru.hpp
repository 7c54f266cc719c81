#pragma once

#include <list>
#include <memory>
#include <span>

#include "kernels/comparison.hpp"

namespace kan::test {

/// Memory that starts as NaN, and ends at a page that cannot be touched.
class GuardedBuffer {
 public:
  explicit GuardedBuffer(std::size_t size);
  ~GuardedBuffer();
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;

  std::span<std::byte> bytes;

 private:
  std::span<std::byte> pages_;
};

class GuardedMemory final : public DeviceMemory {
 public:
  void* upload(const void* host, std::size_t bytes) override;
  void download(void* host, const void* device, std::size_t bytes) override;

 private:
  std::list<GuardedBuffer> buffers_;
};

/// ClusterGru, with its kernels on the emulator and LibTorch in the place of cuBLAS.
std::unique_ptr<Gru> make_emulated_gru();

}  // namespace kan::test
