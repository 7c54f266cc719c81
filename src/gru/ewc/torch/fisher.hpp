#pragma once

#include "gru/torch/method.hpp"

namespace kan {

/// An estimate of how much a task depends on each tensor under `groups`: the mean over its
/// training reviews of the squared gradient of their group's mean cross-entropy, with dropout.
/// In groups of one that is the empirical Fisher diagonal. Collective; ranks take whole groups.
std::map<std::string, at::Tensor> squared_gradients(const Method& method, const Tensors& tensors,
                                                    const Names& groups, const LearnedTask& task,
                                                    int group_size);

}  // namespace kan
