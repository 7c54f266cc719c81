#pragma once

#include <c10/core/Device.h>

#include "kernels/transformer.hpp"

namespace kan {

/// The transformer in LibTorch's own operations: in bf16 on a card, and in fp32 as the reference on
/// a CPU, unless `precision` says otherwise. It has no int8.
MakeTransformer torch_transformer(c10::Device device, Precision precision, std::string device_name);

}  // namespace kan
