// As much of cuDNN 9 as LibTorch's one-layer GRU calls. Enumerations are ints and descriptors are
// pointers, so its headers are not needed. Trailing arguments that go unchecked are left out.
#include <algorithm>
#include <numeric>

#include "stand_in/gpu.hpp"

using namespace stand_in;

struct Handle {
  cudaStream_t stream = nullptr;
};

/// A tensor's extents; a GRU's input and hidden widths; or a batch's tokens and their width.
struct Descriptor {
  std::vector<int> sizes;

  [[nodiscard]] Access over(const void* values, bool writes = false) const {
    const std::size_t count = std::accumulate(sizes.begin(), sizes.end(), 1UL, std::multiplies());
    return {values, values == nullptr ? 0 : count * sizeof(float), writes};
  }
};

namespace {

template <typename Object>
int create(Object** object) {
  *object = new Object;
  return 0;
}

int destroy(Descriptor* descriptor) {
  delete descriptor;
  return 0;
}

int enqueue(const Handle* handle, std::vector<Access> accesses) {
  const auto use = gpus();
  ++use->counts["cudnn_calls"];
  use->enqueue(handle->stream, {"cuDNN's GRU", std::move(accesses)});
  return 0;
}

}  // namespace

extern "C" {

int cudnnCreate(Handle** handle) { return create(handle); }
int cudnnCreateTensorDescriptor(Descriptor** descriptor) { return create(descriptor); }
int cudnnDestroyTensorDescriptor(Descriptor* descriptor) { return destroy(descriptor); }
int cudnnCreateFilterDescriptor(Descriptor** descriptor) { return create(descriptor); }
int cudnnDestroyFilterDescriptor(Descriptor* descriptor) { return destroy(descriptor); }
int cudnnCreateDropoutDescriptor(Descriptor** descriptor) { return create(descriptor); }
int cudnnDestroyDropoutDescriptor(Descriptor* descriptor) { return destroy(descriptor); }
int cudnnCreateRNNDescriptor(Descriptor** descriptor) { return create(descriptor); }
int cudnnDestroyRNNDescriptor(Descriptor* descriptor) { return destroy(descriptor); }
int cudnnCreateRNNDataDescriptor(Descriptor** descriptor) { return create(descriptor); }
int cudnnDestroyRNNDataDescriptor(Descriptor* descriptor) { return destroy(descriptor); }

int cudnnSetDropoutDescriptor(Descriptor*, Handle*, float, void*, std::size_t, std::uint64_t) {
  return 0;
}

int cudnnSetStream(Handle* handle, cudaStream_t stream) {
  handle->stream = stream;
  return 0;
}

int cudnnSetTensorNdDescriptor(Descriptor* tensor, int, int rank, const int* sizes, const int*) {
  tensor->sizes.assign(sizes, sizes + rank);
  return 0;
}

int cudnnGetTensorNdDescriptor(const Descriptor* tensor, int, int* type, int* rank, int* sizes,
                               int*) {
  *type = 0;
  *rank = static_cast<int>(tensor->sizes.size());
  std::ranges::copy(tensor->sizes, sizes);
  return 0;
}

int cudnnSetRNNDescriptor_v8(Descriptor* gru, int, int, int, int, int, int, int, int, int input,
                             int hidden, int, int, Descriptor*, unsigned) {
  gru->sizes = {input, hidden};
  return 0;
}

int cudnnSetRNNDataDescriptor(Descriptor* batch, int, int, int longest, int sequences, int width,
                              const int* lengths, void*) {
  if (!std::is_sorted(lengths, lengths + sequences, std::greater()) || lengths[0] > longest)
    fault("cuDNN is given packed sequences that are not sorted");
  batch->sizes = {std::accumulate(lengths, lengths + sequences, 0), width};
  return 0;
}

int cudnnGetRNNWeightSpaceSize(Handle*, const Descriptor* gru, std::size_t* bytes) {
  *bytes = sizeof(float) * 3 * gru->sizes[1] * (gru->sizes[0] + gru->sizes[1] + 2);
  return 0;
}

// The three gates' input matrices, then their recurrent ones, then the six biases.
int cudnnGetRNNWeightParams(Handle*, const Descriptor* gru, int, std::size_t, float* weights,
                            int part, Descriptor* matrix, float** matrix_at, Descriptor* bias,
                            float** bias_at) {
  const int input = gru->sizes[0];
  const int hidden = gru->sizes[1];
  if (matrix != nullptr) {
    matrix->sizes = {1, hidden, part < 3 ? input : hidden};
    *matrix_at = weights + hidden * (std::min(part, 3) * input + std::max(part - 3, 0) * hidden);
  }
  if (bias != nullptr) {
    bias->sizes = {1, hidden, 1};
    *bias_at = weights + hidden * (3 * (input + hidden) + part);
  }
  return 0;
}

int cudnnGetRNNTempSpaceSizes(Handle*, Descriptor*, int, Descriptor*, std::size_t* work,
                              std::size_t* reserve) {
  *work = 64;
  if (reserve != nullptr) *reserve = 64;
  return 0;
}

int cudnnRNNForward(Handle* handle, Descriptor*, int, const int*, Descriptor* in, const void* x,
                    Descriptor* out, void* y, Descriptor* state, const void* first, void* last,
                    Descriptor*, const void*, void*, std::size_t bytes, const void* weights) {
  return enqueue(handle, {in->over(x),
                          out->over(y, true),
                          state->over(first),
                          state->over(last, true),
                          {weights, bytes}});
}

int cudnnRNNBackwardData_v8(Handle* handle, Descriptor*, const int*, Descriptor* out, const void* y,
                            const void* dy, Descriptor* in, void* dx) {
  return enqueue(handle, {out->over(y), out->over(dy), in->over(dx, true)});
}

int cudnnRNNBackwardWeights_v8(Handle* handle, Descriptor*, int, const int*, Descriptor* in,
                               const void* x, Descriptor*, const void*, Descriptor* out,
                               const void* y, std::size_t bytes, void* gradients) {
  return enqueue(handle, {in->over(x), out->over(y), {gradients, bytes, true}});
}
}
