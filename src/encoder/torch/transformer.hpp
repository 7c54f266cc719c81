#pragma once

#include <c10/core/Device.h>

#include "kernels/transformer.hpp"

namespace kan {

/// The transformer in LibTorch's own operations, in bf16 or fp32.
EncoderBackend torch_backend(c10::Device device, Precision precision, std::string device_name);

}  // namespace kan
