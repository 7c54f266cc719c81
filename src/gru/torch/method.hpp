#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gru/torch/layers.hpp"
#include "model/learning/learner.hpp"
#include "model/options.hpp"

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

/// The commonest model, named by its tensors' paths: a GRU whose last state feeds a linear head,
/// trained by cross-entropy.
struct FusedModel {
  std::string gru;
  std::string head;
  std::string mask = {};               ///< if given, it multiplies the last state
  bool protects_closed_units = false;  ///< the rows that feed a masked unit get no gradient

  /// A frozen GRU reads the words, and the trained one reads its states through the soft mask
  /// sigmoid(sharpness * embedding), whose embedding is trained too.
  struct Below {
    std::string gru;
    std::string embedding;
    std::function<double(const Batch&)> sharpness;
  };
  std::optional<Below> below = {};
};

/// One stretch of training, with its own optimiser and early stopping.
struct Phase {
  std::string name;
  Names trainable;  ///< paths or groups of Tensors; everything else is frozen
  Logits training_logits;
  Logits validation_logits;
  std::function<void()> finish = {};  ///< runs once, with the best weights restored

  /// Says that `training_logits` is this model and `trainable` its tensors, so that a step can do
  /// without autograd.
  std::optional<FusedModel> fused = {};
  /// Takes the place of the cross-entropy of `training_logits`.
  std::function<Objective(const Batch&)> objective = {};
  int statistics = 0;
  /// For penalties and for edits of the gradients.
  std::function<void(const Step&)> before_update = {};
  std::function<void(const Step&)> after_update = {};
  /// Takes the place of the dev accuracy in early stopping. From 0 up; higher is better.
  std::function<double(const Array<float>& logits, const Documents& dev)> validation_score = {};
  std::map<std::string, double> learning_rates = {};  ///< by path, for those that have their own
  Names also_restored = {};                           ///< with the best epoch's weights
  /// Multiplies the learning rates, by the epochs that will be done after the step.
  std::function<double(double epochs)> schedule = {};
  double weight_decay = 0;  ///< as in AdamW
  /// Gradients are summed in buckets of so many values, from the last path back, while the backward
  /// pass goes on. With 0 they are summed at once, after it.
  std::int64_t bucket_size = 0;
};

struct NewTask {
  int index;
  const Task& data;
  int input;  ///< the word vectors' width
  Key key;

  [[nodiscard]] int classes() const { return static_cast<int>(data.classes.size()); }
};

/// A task that has just been learned, while its reviews are still at hand.
struct LearnedTask {
  int index;
  const Documents& train;
  Engine& engine;
  float dropout;
  Key key;
};

/// A way to learn tasks in turn. It is constant: all that changes is in Tensors. As it stands it is
/// N-CL, with one GRU and a head for each task; a method overrides what it does otherwise.
class Method {
 public:
  explicit Method(const Settings& settings) : hidden_(settings.get<TrainingOptions>().hidden) {}
  virtual ~Method() = default;

  /// Adds the tensors that a new task needs.
  virtual void begin_task(Tensors& tensors, const NewTask& task) const {
    if (const std::string gru = gru_path(task.index); tensors.under({gru}).empty())
      add_gru(tensors, gru, task.input, hidden_, task.key.with("gru"));
    add_linear(tensors, task_path(task.index, "head"), hidden_, task.classes(),
               task.key.with("head"));
  }

  /// In order. They read `tensors` when they run, so each sees what the earlier ones did.
  [[nodiscard]] virtual std::vector<Phase> phases(Tensors& tensors, int task) const {
    return {main_phase(tensors, task, {gru_path(task), task_path(task, "head")})};
  }

  /// After the last phase. Collective.
  virtual void end_task(Tensors& /*tensors*/, const LearnedTask& /*task*/) const {}

  [[nodiscard]] virtual at::Tensor logits(const Tensors& tensors, int task,
                                          const Batch& batch) const {
    return linear(tensors, task_path(task, "head"),
                  GruLayer(tensors, gru_path(task)).last_states(batch));
  }

  /// Adds what the report shows of a task that was learned with `key`.
  virtual void describe(const Tensors& /*tensors*/, int /*task*/, Key /*key*/,
                        Findings& /*found*/) const {}

 protected:
  [[nodiscard]] virtual std::string gru_path(int /*task*/) const { return "kb"; }

  /// A phase that trains the very function that predicts.
  [[nodiscard]] Phase main_phase(const Tensors& tensors, int task, Names trainable) const {
    const Logits both = [this, &tensors, task](const Batch& batch) {
      return logits(tensors, task, batch);
    };
    return {"mcl", std::move(trainable), both, both};
  }

  /// The main phase of a method that keeps this class's `logits`.
  [[nodiscard]] Phase plain_phase(const Tensors& tensors, int task) const {
    const FusedModel model{gru_path(task), task_path(task, "head")};
    Phase phase = main_phase(tensors, task, {model.gru, model.head});
    phase.fused = model;
    return phase;
  }

  int hidden_;
};

}  // namespace kan
