#pragma once

#include "gru/torch/method.hpp"
#include "model/learning/learner.hpp"

namespace kan {

/// How far one phase has got: with the weights, all that is needed to go on.
struct FitProgress {
  explicit FitProgress(Engine& engine) : moments(engine), best_weights(engine) {}

  [[nodiscard]] State save() const;
  void load(const State& state);

  int epoch = 0;  ///< finished epochs
  int batch = 0;  ///< finished batches of the next one
  int best_epoch = 0;
  double best_accuracy = -1;
  double loss_sum = 0;  ///< over those batches' reviews
  double training_seconds = 0;
  Tensors moments;
  Tensors best_weights;
};

/// Trains one phase with Adam until its dev accuracy stops rising, and leaves the best weights in
/// `tensors`. It asks for a checkpoint whenever a rank requests one.
/// Positions are reported as fractions of the phase.
void fit(Engine& engine, Tensors& tensors, const Phase& phase, const Task& task, Key key,
         const TrainingOptions& options, FitProgress& progress, Supervisor& supervisor);

}  // namespace kan
