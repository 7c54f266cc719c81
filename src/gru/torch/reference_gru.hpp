#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "kernels/gru.hpp"

namespace kan {

/// LibTorch's own GRU on packed input, which is cuDNN on a GPU, behind the kernel interface.
std::unique_ptr<Gru> make_reference_gru(at::Device device);

}  // namespace kan
