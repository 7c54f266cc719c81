#pragma once

#include "adapt/torch/encoder.hpp"
#include "adapt/torch/inputs.hpp"
#include "encoder/adapt_options.hpp"
#include "gru/torch/device.hpp"
#include "gru/torch/method.hpp"

namespace kan::adapt {

/// Trains an encoder under a linear head, which is thrown away afterwards.
class AdaptMethod final : public Method {
 public:
  /// `inputs` must have been studied, and must outlive it.
  AdaptMethod(const Settings& settings, const Inputs& inputs, Engine& engine);

  void begin_task(Tensors& tensors, const NewTask& task) const override;
  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override;
  [[nodiscard]] at::Tensor logits(const Tensors& tensors, int task,
                                  const Batch& batch) const override;

  [[nodiscard]] const TrainableEncoder& encoder() const { return encoder_; }

 private:
  [[nodiscard]] at::Tensor classify(const Tensors& tensors, const at::Tensor& vectors,
                                    const Batch& batch) const;

  AdaptOptions options_;
  const Inputs& inputs_;
  TrainableEncoder encoder_;
  at::Tensor centre_, anchors_;
  at::Tensor shut_out_;  ///< for each class, what hides the classes of the other parts
};

/// An engine for which LibTorch itself uses the rank's threads, as the GRU's never needs it to.
struct Workbench {
  Workbench(Device& device, Comm& world);
  ~Workbench();
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;

  EmbeddingTable no_vectors{1, {0}};
  std::shared_ptr<Engine> engine;
};

/// The settings with which `fit` adapts.
Settings for_fit(Settings settings);

/// Unless run.precision says otherwise: int8 for a CPU's low-rank updates, and else bf16 where the
/// processor would not only imitate it.
Precision precision_for(const Settings& settings, const Engine& engine);

}  // namespace kan::adapt
