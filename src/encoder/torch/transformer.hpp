#pragma once

#include <c10/core/Device.h>

#include "encoder/torch/torch_bert.hpp"

namespace kan {

/// Where LibTorch runs a transformer.
struct TorchPlace {
  c10::Device device = c10::kCPU;
  std::string name = "the CPU";
  /// Each thread calls this before it works there, so that it has a stream of its own.
  std::function<void()> enter = [] {};
  /// It is used in bf16, for a model that it fits, once it has matched LibTorch's own operations.
  std::optional<Fusion> fusion;
};

/// The transformer in LibTorch, in bf16 or fp32.
EncoderBackend torch_backend(const TorchPlace& place, Precision precision);

}  // namespace kan
