#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <vector>

#include "kernels/comparison.hpp"

namespace kan {

/// Buffers of exact sizes on the current GPU, and the stream that orders their copies.
class GpuMemory final : public DeviceMemory {
 public:
  GpuMemory() { require(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  ~GpuMemory() override {
    for (void* buffer : buffers_) cudaFree(buffer);
  }
  GpuMemory(const GpuMemory&) = delete;
  GpuMemory& operator=(const GpuMemory&) = delete;

  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  void* upload(const void* host, std::size_t bytes) override {
    require(cudaMalloc(&buffers_.emplace_back(), bytes));
    require(cudaMemcpyAsync(buffers_.back(), host, bytes, cudaMemcpyHostToDevice, stream_));
    return buffers_.back();
  }

  void download(void* host, const void* device, std::size_t bytes) override {
    require(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream_));
    require(cudaStreamSynchronize(stream_));
  }

  static void require(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  }

 private:
  cudaStream_t stream_ = nullptr;
  std::vector<void*> buffers_;
};

}  // namespace kan
