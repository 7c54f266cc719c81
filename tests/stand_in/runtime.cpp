// The CUDA runtime's devices, memory, streams, events and graphs, and the driver's few calls.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "stand_in/gpu.hpp"

using namespace stand_in;

namespace {

constexpr std::size_t gpu_bytes = std::size_t{80} << 30;

struct Event {
  Clock clock;
  bool asked = false;
  bool awaited = false;
};

template <typename Target, typename Value>
cudaError_t give(Target* target, Value value) {
  *target = std::move(value);
  return cudaSuccess;
}

Event& event_of(cudaEvent_t handle) { return *reinterpret_cast<Event*>(handle); }

void copy_to_host(void* to, const void* from, std::size_t bytes, cudaStream_t handle) {
  const auto use = gpus();
  if (use->find(to) != nullptr) fault("a copy to the host is given a GPU's memory");
  use->enqueue(handle, {"a copy to the host", {{from, bytes}}});
  Stream& stream = use->stream(handle);
  const std::vector<std::byte> copy(use->contents(from), use->contents(from) + bytes);
  std::memset(to, 0xff, bytes);  // NaN, for whoever reads it too early
  stream.arrivals.emplace(stream.clock[&stream], [=] { std::memcpy(to, copy.data(), bytes); });
  if (!use->is_pinned(to)) cudaStreamSynchronize(handle);
}

}  // namespace

extern "C" {

cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaPeekAtLastError() { return cudaSuccess; }
cudaError_t cudaDriverGetVersion(int* version) { return give(version, CUDART_VERSION); }
cudaError_t cudaGetDeviceCount(int* count) { return give(count, gpu_count()); }
cudaError_t cudaGetDevice(int* gpu) { return give(gpu, current_gpu()); }

cudaError_t cudaSetDevice(int gpu) {
  if (gpu < 0 || gpu >= gpu_count()) fault("there is no GPU " + std::to_string(gpu));
  return give(&current_gpu(), gpu);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu) {
  cudaDeviceProp& own = *properties = {.name = "stand-in, not a GPU"};
  own.uuid.bytes[0] = static_cast<char>(gpu);
  own.major = 9;
  own.totalGlobalMem = gpu_bytes;
  own.multiProcessorCount = 132;
  own.warpSize = 32;
  own.maxThreadsPerBlock = own.maxThreadsDim[0] = own.maxThreadsDim[1] = 1024;
  own.maxThreadsDim[2] = 64;
  own.maxThreadsPerMultiProcessor = 2048;
  own.maxBlocksPerMultiProcessor = 32;
  own.maxGridSize[0] = INT32_MAX;
  own.maxGridSize[1] = own.maxGridSize[2] = 65535;
  own.sharedMemPerBlock = own.sharedMemPerBlockOptin = own.sharedMemPerMultiprocessor = 48 << 10;
  own.regsPerBlock = own.regsPerMultiprocessor = 65536;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  static const std::map<cudaDeviceAttr, int> known{
      {cudaDevAttrComputeCapabilityMajor, 9}, {cudaDevAttrMultiProcessorCount, 132},
      {cudaDevAttrMaxGridDimX, INT32_MAX},    {cudaDevAttrMaxSharedMemoryPerBlock, 48 << 10},
      {cudaDevAttrMaxThreadsPerBlock, 1024},  {cudaDevAttrWarpSize, 32}};
  return give(value, known.contains(attribute) ? known.at(attribute) : 0);
}

cudaError_t cudaDeviceSynchronize() {
  gpus()->synchronise_all();
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return give(available, *total = gpu_bytes);
}

cudaError_t cudaMalloc(void** address, size_t bytes) {
  gpus()->forbid_in_capture("cudaMalloc");
  return give(address, gpus()->allocate(bytes));
}

cudaError_t cudaMallocAsync(void** address, size_t bytes, cudaStream_t stream) {
  cudaMalloc(address, bytes);
  gpus()->enqueue(stream, {"cudaMallocAsync", {{*address, bytes, true}}});
  return cudaSuccess;
}

cudaError_t cudaFree(void* address) {
  gpus()->forbid_in_capture("cudaFree");
  gpus()->release(address);
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  gpus()->enqueue(stream, {"cudaFreeAsync", {{address, 1, true}}});
  return cudaFree(address);
}

cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned) {
  gpus()->forbid_in_capture("cudaHostAlloc");
  ++gpus()->counts["allocations"];
  gpus()->pin(*address = std::malloc(bytes), bytes);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* address) {
  gpus()->unpin(address);
  std::free(address);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  const auto use = gpus();
  *attributes = {.type = use->is_pinned(address) ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered};
  if (const Allocation* memory = use->find(address))
    *attributes = {.type = cudaMemoryTypeDevice, .device = memory->gpu};
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const auto use = gpus();
  if (bytes == 0) return cudaSuccess;
  if (kind == cudaMemcpyDeviceToDevice) {
    use->enqueue(stream, {"a copy on the GPU", {{from, bytes}, {to, bytes, true}}});
    std::memmove(use->contents(to), use->contents(from), bytes);
    return cudaSuccess;
  }
  use->forbid_in_capture("a copy to or from the host");
  if (kind == cudaMemcpyDeviceToHost) {
    copy_to_host(to, from, bytes, stream);
  } else {
    use->enqueue(stream, {"a copy to the GPU", {{to, bytes, true}}});
    std::memcpy(use->contents(to), from, bytes);
  }
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  const auto use = gpus();
  use->enqueue(stream, {"cudaMemsetAsync", {{to, bytes, true}}});
  if (bytes > 0) std::memset(use->contents(to), value, bytes);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  return give(greatest, -1);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return give(stream, gpus()->create_stream());
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto use = gpus();
  use->forbid_in_capture("cudaStreamSynchronize");
  use->observe(use->stream(stream).clock);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return give(event, reinterpret_cast<cudaEvent_t>(new Event));
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete &event_of(event);
  return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
  const auto use = gpus();
  use->forbid_in_capture("cudaEventRecord");
  if (use->stream(stream).awaits_nccl)
    fault("an event overtakes a sum that NCCL has not queued yet");
  return give(&event_of(event), Event{use->stream(stream).clock});
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, 0);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  gpus()->forbid_in_capture("a wait for an event");
  gpus()->counts["waits"] += std::exchange(event_of(event).awaited, true) ? 0 : 1;
  gpus()->observe(event_of(event).clock);
  return cudaSuccess;
}

// Nothing has ended when it is first asked about.
cudaError_t cudaEventQuery(cudaEvent_t event) {
  const auto use = gpus();
  return std::exchange(event_of(event).asked, true) ? cudaEventSynchronize(event)
                                                    : cudaErrorNotReady;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  merge(gpus()->stream(stream).clock, event_of(event).clock);
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const bool captures = stream != nullptr && gpus()->stream(stream).capture != nullptr;
  return give(status, captures ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  const auto use = gpus();
  Stream& stream = use->stream(handle);
  if (stream.capture != nullptr) fault("a stream is captured twice");
  if (mode == cudaStreamCaptureModeGlobal) fault("a global capture forbids other threads' calls");
  stream.capturer = std::this_thread::get_id();
  return give(&stream.capture, new Graph);
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  const auto use = gpus();
  Stream& stream = use->stream(handle);
  if (stream.capture == nullptr || stream.capturer != std::this_thread::get_id())
    fault("a capture is ended that this thread did not begin");
  return give(graph, reinterpret_cast<cudaGraph_t>(std::exchange(stream.capture, nullptr)));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long) {
  return give(executable,
              reinterpret_cast<cudaGraphExec_t>(new Graph(*reinterpret_cast<Graph*>(graph))));
}

// Each operation is checked again, since the memory that it recorded may be gone.
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const auto use = gpus();
  ++use->counts["replays"];
  for (const Operation& operation : reinterpret_cast<Graph*>(executable)->operations)
    use->enqueue(stream, operation);
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete reinterpret_cast<Graph*>(graph);
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete reinterpret_cast<Graph*>(executable);
  return cudaSuccess;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned*, int* active) {
  *active = 1;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = reinterpret_cast<CUcontext>(&current_gpu());
  return CUDA_SUCCESS;
}
}
