#pragma once

#include <map>
#include <string>

#include "gru/torch/method.hpp"

namespace kan {

/// A FusedModel's forward and backward pass on raw buffers. It needs no autograd and allocates
/// nothing once its buffers have grown, so the host only launches kernels.
class FusedStep {
 public:
  /// It writes to `gradients`, by path, and to the first value of `loss`. The model's tensors must
  /// keep their memory while it lives.
  FusedStep(Engine& engine, const Tensors& tensors, const FusedModel& model,
            const std::map<std::string, at::Tensor>& gradients, const at::Tensor& loss);

  /// The gradients of this shard's part of the batch's mean loss.
  void run(const Batch& batch);

 private:
  /// Device memory that only grows.
  class Scratch {
   public:
    float* reserve(const Engine& engine, std::size_t count);

   private:
    at::Tensor memory_;
  };

  Engine& engine_;
  const FusedModel& model_;
  StepKernels& kernels_;
  GruLayer trained_;
  std::optional<GruLayer> frozen_;
  GruTensors<float> gru_gradients_;
  HeadCall head_{};
  SoftMaskCall soft_mask_{};
  float* embedding_gradient_ = nullptr;
  Scratch inputs_, masked_weight_, mask_work_, states_, state_gradients_, head_work_;
};

}  // namespace kan
