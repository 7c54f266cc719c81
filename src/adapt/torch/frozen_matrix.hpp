#pragma once

#include "encoder/torch/torch_bert.hpp"

namespace kan::adapt {

/// Multiplies by `weight`, which is [outputs, inputs], in int8 on the CPU. With `passes_gradients`
/// the backward pass does so too, as in SwitchBack (Wortsman et al. 2023).
PartTensors::AddProduct frozen_in_int8(const Array<float>& weight, bool passes_gradients);

}  // namespace kan::adapt
