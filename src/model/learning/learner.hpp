#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "base/state.hpp"
#include "model/learning/task.hpp"
#include "model/schema.hpp"
#include "model/scores.hpp"

namespace kan {

/// Where a learner is inside a task. Epochs and steps count from 1.
struct Position {
  std::string phase;
  int epoch = 0;
  int step = 0;
  int steps = 0;
  double fraction = 0;  ///< of the task; a guess, since stopping is early
};

struct EpochRecord {
  std::string phase;
  int epoch = 0;
  double loss = 0;
  double dev_accuracy = 0;
  bool best = false;
  std::int64_t tokens = 0;
  double training_seconds = 0;
  double validation_seconds = 0;
};

/// What a rank asks its group to do. Ranks see signals and clocks at different moments, so
/// they must sum their requests before acting on them.
struct Requests {
  bool stop = false;
  bool checkpoint = false;
};

/// The run that a learner works for.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  /// Called before each step.
  virtual Requests poll(const Position& position) = 0;
  virtual void record(const EpochRecord& epoch) = 0;
  /// The GRU kernels that have computed steps since the last epoch or checkpoint.
  virtual void record_grus(const std::set<std::string>& /*names*/) {}
  /// Starts to store the learner's `save()`. Every rank calls it at the same step.
  virtual void checkpoint() = 0;
  /// The same, but returns only once it is stored: the learner is about to throw Stopped.
  virtual void last_checkpoint() { checkpoint(); }
  /// The task's last epoch has ended. A checkpoint made now resumes with no more training.
  virtual void training_ended() {}
};

/// What a finished run shows besides its accuracies. Lists go by task, and may be empty.
struct Findings {
  std::vector<double> macro_f1;          ///< on the test splits, at the end
  std::vector<double> majority;          ///< test accuracy of training's most common class
  std::int64_t parameters = 0;           ///< values that training adjusts
  std::vector<std::string> masks;        ///< a 0 or a 1 for each unit
  std::vector<int> changed_units;        ///< how many of them differ from the mask's random start
  std::map<std::string, double> scores;  ///< the method's own figures, by name
};

/// A model that learns tasks one after another. All ranks of its group make the same calls.
class Learner {
 public:
  virtual ~Learner() = default;

  /// Learns task number `index` from its train and dev splits, or goes on from where a loaded
  /// checkpoint left it. Throws Stopped after a checkpoint if any rank requests a stop.
  virtual void learn(const Task& task, int index, Key key, Supervisor& supervisor) = 0;

  /// Logits, [documents][classes], on every rank.
  virtual Array<float> predict(int index, const Documents& documents) = 0;

  /// If not, its logits are divided by a temperature that is fitted on dev.
  [[nodiscard]] virtual bool is_calibrated() const { return false; }

  /// After the last task. `keys` are those that the tasks were learned with.
  virtual Findings findings(std::span<const Task* const> tasks, std::span<const Key> keys) = 0;

  /// Inside `learn` this holds the training's progress too; between tasks it is just the model.
  [[nodiscard]] virtual State save() const = 0;
  virtual void load(const State& state) = 0;
};

/// The root of all randomness in learning one task. Methods share it, so their runs are paired.
inline Key task_key(int seed, int sequence, int task) {
  return Key(seed).with("learn").with(sequence).with(task);
}

/// For the lineage, once the task has been learned. Collective.
TaskUpdate describe_update(Learner& learner, const Task& task, int index);

}  // namespace kan
