// Kernel launches, which are checked for their stream and shape.
#include <cuda_runtime_api.h>

#include <span>

#include "stand_in/gpu.hpp"

using namespace stand_in;

namespace {

struct Configuration {
  dim3 grid, block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};
thread_local Configuration pushed;

/// By the address of the host's stub. Libraries register theirs before any constructor here runs.
std::map<const void*, const char*>& kernel_names() {
  static auto* const names = new std::map<const void*, const char*>;
  return *names;
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* binary) { return static_cast<void**>(binary); }
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterVar(void**, char*, char*, const char*, int, size_t, int, int) {}

void __cudaRegisterFunction(void**, const char* stub, char*, const char* name, int, void*, void*,
                            void*, void*, int*) {
  kernel_names()[stub] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  pushed = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       void* stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared_bytes = pushed.shared_bytes;
  *static_cast<cudaStream_t*>(stream) = pushed.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void**, size_t,
                               cudaStream_t stream) {
  const auto use = gpus();
  const std::string name = kernel_names().at(kernel);
  const unsigned threads = block.x * block.y * block.z;
  if (threads == 0 || threads > 1024 || grid.x == 0 || grid.y - 1 >= 65535 || grid.z - 1 >= 65535)
    fault(name + " is launched with an impossible shape");
  const bool ours = name.find("for_each_") != std::string::npos;
  ++use->counts[ours ? "our_kernels" : "other_kernels"];
  use->enqueue(stream, {name});
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* kernel,
                                void** arguments) {
  for (const cudaLaunchAttribute& attribute : std::span(launch->attrs, launch->numAttrs)) {
    if (attribute.id != cudaLaunchAttributeClusterDimension) continue;
    const unsigned blocks = attribute.val.clusterDim.x;
    if (blocks > 8 || launch->gridDim.x % blocks != 0) fault("a cluster has an impossible size");
    ++gpus()->counts["cluster_kernels"];
  }
  return __cudaLaunchKernel(kernel, launch->gridDim, launch->blockDim, arguments,
                            launch->dynamicSmemBytes, launch->stream);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  *attributes = {.maxThreadsPerBlock = 1024, .numRegs = 32, .ptxVersion = 90, .binaryVersion = 90};
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) { return cudaSuccess; }

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void*, int,
                                                                   size_t, unsigned) {
  *blocks = 2;
  return cudaSuccess;
}
}
