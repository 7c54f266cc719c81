#pragma once

#include <functional>
#include <string>
#include <vector>

#include "neural/layers.hpp"

namespace kan {

using Logits = std::function<at::Tensor(const Batch&)>;

/// One stretch of training, with its own optimiser and early stopping. Its loss is the
/// cross-entropy of `training_logits`.
struct Phase {
  std::string name;
  Names trainable;  ///< paths or groups of Tensors; everything else is frozen
  Logits training_logits;
  Logits validation_logits;
  std::function<void()> finish = {};  ///< runs once, with the best weights restored
};

struct TaskShape {
  int index;
  int classes;
  int input;  ///< the word vectors' width
  Key key;
};

/// A way to learn tasks in turn. It is constant: all that changes is in Tensors.
class Method {
 public:
  virtual ~Method() = default;

  /// Adds the tensors that a new task needs.
  virtual void begin_task(Tensors& tensors, const TaskShape& task) const = 0;

  /// In order. They read `tensors` when they run, so each sees what the earlier ones did.
  [[nodiscard]] virtual std::vector<Phase> phases(Tensors& tensors, int task) const = 0;

  [[nodiscard]] virtual at::Tensor logits(const Tensors& tensors, int task,
                                          const Batch& batch) const = 0;

 protected:
  /// A phase that trains the very function that predicts.
  [[nodiscard]] Phase main_phase(const Tensors& tensors, int task, Names trainable) const {
    const Logits both = [this, &tensors, task](const Batch& batch) {
      return logits(tensors, task, batch);
    };
    return {"mcl", std::move(trainable), both, both};
  }
};

/// The path of something that belongs to one task.
inline std::string task_path(int task, const std::string& name) {
  return "tasks/" + std::to_string(task) + "/" + name;
}

}  // namespace kan
