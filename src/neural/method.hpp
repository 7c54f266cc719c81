#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "neural/layers.hpp"

namespace kan {

using Logits = std::function<at::Tensor(const Batch&)>;

/// Sums over one rank's part of a batch.
struct Objective {
  at::Tensor loss;
  at::Tensor statistics = {};  ///< float, [Phase::statistics]
};

/// A training step once the group has summed it. Whatever is done to it is done once, and alike on
/// every rank.
struct Step {
  std::map<std::string, at::Tensor> gradients;  ///< by path, to be edited in place
  at::Tensor all_gradients;                     ///< the same memory, flat
  at::Tensor statistics;
  int batch = 0;  ///< in the epoch, from 0
  int batches = 1;
  double epochs = 0;  ///< that came before it in this phase
};

/// One stretch of training, with its own optimiser and early stopping.
struct Phase {
  std::string name;
  Names trainable;  ///< paths or groups of Tensors; everything else is frozen
  Logits training_logits;
  Logits validation_logits;
  std::function<void()> finish = {};  ///< runs once, with the best weights restored

  /// Takes the place of the cross-entropy of `training_logits`.
  std::function<Objective(const Batch&)> objective = {};
  int statistics = 0;
  /// For penalties and for edits of the gradients.
  std::function<void(const Step&)> before_update = {};
  std::function<void(const Step&)> after_update = {};
  /// Takes the place of the dev accuracy in early stopping. From 0 up; higher is better.
  std::function<double(const Array<float>& logits, const Documents& dev)> merit = {};
  std::map<std::string, double> learning_rates = {};  ///< by path, for those that have their own
  Names also_restored = {};                           ///< with the best epoch's weights
};

struct TaskShape {
  int index;
  int classes;
  int input;  ///< the word vectors' width
  Key key;
  std::string naming = {};      ///< equal for tasks whose classes have the same names
  std::vector<int> parts = {};  ///< see Task::parts
};

/// A task that has just been learned, while its reviews are still at hand.
struct LearnedTask {
  int index;
  const Documents& train;
  Engine& engine;
  float dropout;
  Key key;
};

/// The path of something that belongs to one task. Exporting a task leaves out the others'.
inline std::string task_path(int task, const std::string& name) {
  return "tasks/" + std::to_string(task) + "/" + name;
}

/// A way to learn tasks in turn. It is constant: all that changes is in Tensors.
class Method {
 public:
  virtual ~Method() = default;

  /// Adds the tensors that a new task needs.
  virtual void begin_task(Tensors& tensors, const TaskShape& task) const = 0;

  /// In order. They read `tensors` when they run, so each sees what the earlier ones did.
  [[nodiscard]] virtual std::vector<Phase> phases(Tensors& tensors, int task) const = 0;

  /// After the last phase. Collective.
  virtual void end_task(Tensors& /*tensors*/, const LearnedTask& /*task*/) const {}

  [[nodiscard]] virtual at::Tensor logits(const Tensors& tensors, int task,
                                          const Batch& batch) const = 0;

  [[nodiscard]] virtual int classes(const Tensors& tensors, int task) const {
    return static_cast<int>(tensors[task_path(task, "head/bias")].numel());
  }

  /// For a method whose tasks have a `mask` and an `embedding`: where the embedding started.
  [[nodiscard]] virtual at::Tensor starting_embedding(Key /*task_key*/) const { return {}; }

 protected:
  /// A phase that trains the very function that predicts.
  [[nodiscard]] Phase main_phase(const Tensors& tensors, int task, Names trainable) const {
    const Logits both = [this, &tensors, task](const Batch& batch) {
      return logits(tensors, task, batch);
    };
    return {"mcl", std::move(trainable), both, both};
  }
};

}  // namespace kan
