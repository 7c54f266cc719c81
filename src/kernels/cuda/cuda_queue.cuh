// The queues of queue.hpp on a GPU: a stream, cuBLAS and CUDA graphs.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <bit>
#include <map>
#include <mutex>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include "kernels/cuda/primitives.cuh"
#include "kernels/cuda/queue.hpp"

namespace kan {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or LibTorch would report it again
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(status));
}

inline void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw std::bad_alloc();
  throw std::runtime_error(std::string("cuBLAS failed: ") + cublasGetStatusString(status));
}

template <typename Cell>
__global__ void for_each_cell(std::size_t count, const __grid_constant__ Cell cell) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) cell(i);
}

/// A warp for each row.
template <typename Kernel>
__global__ void for_each_row(std::size_t count, const __grid_constant__ Kernel kernel) {
  const std::size_t row = (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x) / gpu::warp_size;
  if (row >= count) return;
  kernel(row, threadIdx.x % gpu::warp_size, [](float value) {
    for (int distance = gpu::warp_size / 2; distance > 0; distance /= 2)
      value += __shfl_xor_sync(~0U, value, distance);
    return value;
  });
}

template <typename Kernel>
__global__ void __launch_bounds__(Kernel::threads, 1)
    for_each_block([[maybe_unused]] const __grid_constant__ Kernel kernel) {
#ifdef KAN_HAS_CLUSTERS
  __shared__ typename Kernel::Shared shared;
  kernel(shared);
#else
  __trap();
#endif
}

/// The part of a queue that only launches kernels.
class CudaLauncher {
 public:
  explicit CudaLauncher(cudaStream_t stream) : stream_(stream) {}

  template <typename Cell>
  void launch(std::size_t count, const Cell& cell) const {
    constexpr unsigned threads = 256;
    const auto blocks = static_cast<unsigned>((count + threads - 1) / threads);
    for_each_cell<<<blocks, threads, 0, stream_>>>(count, cell);
    check(cudaGetLastError());
  }

  template <typename Kernel>
  void launch_rows(std::size_t count, const Kernel& kernel) const {
    constexpr unsigned warps = 4;
    const auto blocks = static_cast<unsigned>((count + warps - 1) / warps);
    for_each_row<<<blocks, warps * gpu::warp_size, 0, stream_>>>(count, kernel);
    check(cudaGetLastError());
  }

  template <typename Kernel>
  void launch_blocks(int count, const Kernel& kernel) const {
    static_assert(sizeof kernel <= 4096, "older drivers take no larger arguments");
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {Kernel::cluster_blocks, 1, 1};
    const cudaLaunchConfig_t shape{.gridDim = dim3(count),
                                   .blockDim = dim3(Kernel::threads),
                                   .dynamicSmemBytes = 0,
                                   .stream = stream_,
                                   .attrs = &cluster,
                                   .numAttrs = Kernel::cluster_blocks > 1 ? 1 : 0};
    check(cudaLaunchKernelEx(&shape, for_each_block<Kernel>, kernel));
  }

 protected:
  cudaStream_t stream_;
};

// Creating or destroying a cuBLAS handle may synchronise the whole GPU, which would spoil a
// capture in another thread.
inline std::mutex capture_mutex;

class CudaQueue : public CudaLauncher {
 public:
  CudaQueue(cudaStream_t stream, cublasMath_t math) : CudaLauncher(stream) {
    // With a workspace of its own cuBLAS allocates nothing inside a graph, and repeats its bits
    // beside other streams. Setting the stream resets the workspace, so it comes first.
    constexpr std::size_t workspace_bytes = std::size_t{32} << 20;
    void* const workspace = reserve(-1, workspace_bytes);
    const std::scoped_lock lock(capture_mutex);
    check(cublasCreate(&blas_));
    check(cublasSetStream(blas_, stream_));
    check(cublasSetWorkspace(blas_, workspace, workspace_bytes));
    check(cublasSetMathMode(blas_, math));
  }

  ~CudaQueue() {
    forget_graphs();
    for (const auto& entry : buffers_) {
      if (entry.second.memory != nullptr) cudaFreeAsync(entry.second.memory, stream_);
    }
    const std::scoped_lock lock(capture_mutex);
    cublasDestroy(blas_);
  }

  CudaQueue(const CudaQueue&) = delete;
  CudaQueue& operator=(const CudaQueue&) = delete;

  // In stream order, because cudaFree waits for the whole GPU, with no deadline.
  void* reserve(int slot, std::size_t bytes) {
    Buffer& buffer = buffers_[slot];
    if (bytes > buffer.bytes) {
      forget_graphs();
      if (void* old = std::exchange(buffer, {}).memory) check(cudaFreeAsync(old, stream_));
      const std::size_t roomy = std::bit_ceil(bytes);
      void* memory = nullptr;
      check(cudaMallocAsync(&memory, roomy, stream_));
      buffer = {memory, roomy};
    }
    return buffer.memory;
  }

  void multiply(const Gemm& gemm) {
    const float one = 1;
    check(cublasSgemm(blas_, operation(gemm.transpose_left), operation(gemm.transpose_right),
                      gemm.m, gemm.n, gemm.k, &one, gemm.left, gemm.left_stride, gemm.right,
                      gemm.right_stride, &gemm.keep, gemm.out, gemm.out_stride));
  }

  void multiply(const HalfGemm& gemm) {
    const float one = 1;
    const float zero = 0;
    check(cublasGemmEx(blas_, operation(gemm.transpose_left), operation(gemm.transpose_right),
                       gemm.m, gemm.n, gemm.k, &one, gemm.left, CUDA_R_16F, gemm.left_stride,
                       gemm.right, CUDA_R_16F, gemm.right_stride, &zero, gemm.out,
                       gemm.half_out ? CUDA_R_16F : CUDA_R_32F, gemm.m, CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT));
  }

  template <typename Body>
  void replay(const GraphKey& key, const Body& body) {
    if (const auto found = graphs_.find(key); found != graphs_.end()) {
      check(cudaGraphLaunch(found->second, stream_));
      return;
    }
    // The first time does the work and loads the kernels; the capture only records.
    body();
    if (cudaGraphExec_t graph = capture(body)) graphs_.emplace(key, graph);
  }

 private:
  static cublasOperation_t operation(bool transpose) {
    return transpose ? CUBLAS_OP_T : CUBLAS_OP_N;
  }

  /// Null if another thread spoiled the capture by synchronising the GPU; the next use tries
  /// again.
  template <typename Body>
  cudaGraphExec_t capture(const Body& body) {
    const std::scoped_lock lock(capture_mutex);
    check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal));
    bool whole = true;
    try {
      body();
    } catch (const std::exception&) {
      whole = false;  // a lasting fault shows again at the next call
    }
    cudaGraph_t graph = nullptr;
    if (cudaStreamEndCapture(stream_, &graph) != cudaSuccess) {
      cudaGetLastError();
      return nullptr;
    }
    cudaGraphExec_t executable = nullptr;
    const cudaError_t status =
        whole ? cudaGraphInstantiateWithFlags(&executable, graph, 0) : cudaSuccess;
    cudaGraphDestroy(graph);
    check(status);
    return executable;
  }

  struct Buffer {
    void* memory = nullptr;
    std::size_t bytes = 0;
  };

  // A graph that is still running is freed when it ends.
  void forget_graphs() {
    for (const auto& entry : graphs_) cudaGraphExecDestroy(entry.second);
    graphs_.clear();
  }

  cublasHandle_t blas_ = nullptr;
  std::map<int, Buffer> buffers_;
  std::map<GraphKey, cudaGraphExec_t> graphs_;
};

}  // namespace kan
