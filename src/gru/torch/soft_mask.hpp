#pragma once

#include <ATen/TensorOperators.h>

#include "gru/torch/method.hpp"

/// Learning a mask as sigmoid(s e), after Serrà et al. 2018.
namespace kan {

/// The sharpness s, which rises from 1 / s_max to s_max over each epoch's batches.
inline double annealed_sharpness(double s_max, int batch, int batches) {
  if (batches == 1) return s_max;
  return 1 / s_max + (s_max - 1 / s_max) * batch / (batches - 1);
}

/// The factor on an embedding's gradient that undoes the annealing's effect on it.
inline at::Tensor gradient_compensation(const at::Tensor& embedding, double s, double s_max) {
  constexpr double overflows_beyond = 50;
  const at::Tensor sharpened = (s * embedding).clamp(-overflows_beyond, overflows_beyond);
  return (s_max / s) * (sharpened.cosh() + 1) / (embedding.cosh() + 1);
}

inline at::Tensor hard_mask(const at::Tensor& embedding) { return (embedding > 0).to(at::kFloat); }

/// Adds a task's mask, and how many of its units differ from those of the embedding's `start`.
inline void describe_mask(const Tensors& tensors, int task, const at::Tensor& start,
                          Findings& found) {
  std::string& mask = found.masks.emplace_back();
  for (const float open : tensors.values(task_path(task, "mask"))) mask += open > 0 ? '1' : '0';
  int& changed = found.changed_units.emplace_back();
  const std::vector<float> before = to_array(start).values;
  const std::vector<float> after = tensors.values(task_path(task, "embedding"));
  for (std::size_t unit = 0; unit < before.size(); ++unit)
    changed += (before[unit] > 0) != (after.at(unit) > 0) ? 1 : 0;
}

}  // namespace kan
