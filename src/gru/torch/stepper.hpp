#pragma once

#include <vector>

#include "gru/torch/fused_step.hpp"
#include "gru/torch/method.hpp"
#include "model/learning/learner.hpp"

namespace kan {

/// What the whole group found at one step.
struct StepReport {
  double loss = 0;  ///< the batch's mean
  Requests requests;
};

/// Takes a phase's training steps. Its trainable tensors need gradients only while it lives.
class Stepper {
 public:
  /// Adam's moments live in `moments`, and start at zero if they are not there.
  Stepper(Engine& engine, const Tensors& tensors, const Phase& phase, Tensors& moments,
          double learning_rate, std::int64_t steps_taken);
  ~Stepper();
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;

  /// Sums the gradient of the batch's mean loss over the group, along with the loss and the
  /// requests. The result can be read later, so that nothing waits for the device now.
  std::function<StepReport()> sum_gradients(const Batch& batch, Requests requests);

  /// Applies Adam to the summed gradients, between the phase's hooks.
  void update();

  /// In the order of `tensors.under(phase.trainable)`.
  [[nodiscard]] const std::vector<at::Tensor>& gradients() const { return gradients_; }

 private:
  /// The tensors that share a learning rate.
  struct RateGroup {
    std::vector<at::Tensor> weights, gradients, first_moments, second_moments;
  };

  /// Takes a gradient as soon as the backward pass has it, and starts the sums that are due.
  void receive(std::size_t weight, const at::Tensor& gradient);
  void start_whole_buckets();

  Engine& engine_;
  const Phase& phase_;
  std::vector<at::Tensor> weights_, gradients_;
  std::map<double, RateGroup> by_rate_;
  at::Tensor flat_;     ///< every gradient, the statistics and `control_`: one all-reduce a step
  at::Tensor control_;  ///< loss, stop, checkpoint
  std::optional<FusedStep> fused_;
  std::vector<unsigned> hooks_;
  std::vector<bool> received_;
  std::size_t unsent_ = 0;  ///< the weights before this one are in no bucket that has started
  Step step_;
  std::int64_t steps_taken_;
  at::Tensor steps_;  ///< the same, on the device
};

std::vector<at::Tensor> gradients_of(const at::Tensor& loss,
                                     const std::vector<at::Tensor>& weights);

}  // namespace kan
