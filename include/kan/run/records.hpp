#pragma once

#include <map>
#include <string>
#include <vector>

#include "kan/core/settings.hpp"
#include "kan/run/layout.hpp"
#include "kan/run/learner.hpp"
#include "kan/run/metrics.hpp"

/// What an output folder records about an experiment. docs/formats.md describes the files.
namespace kan {

struct TaskRecord {
  std::string name;
  Names classes;
  std::string fingerprint;
};

/// Everything that decides a run's numbers. A run resumes only under an equal identity.
struct RunIdentity {
  RunId id;
  std::vector<TaskRecord> tasks;                ///< in the order of learning
  std::map<std::string, std::string> settings;  ///< as TOML spells them
  std::string vectors_fingerprint;
  std::string vectors_place;  ///< for finding them again; they may move
  bool synthetic = false;

  [[nodiscard]] Names task_names() const;
};

/// How `now` differs from `before`, a phrase each. For two runs of one experiment, only what they
/// must share is compared.
std::vector<std::string> differences(const RunIdentity& before, const RunIdentity& now);

/// Summed over all the jobs that worked on a run, up to their last checkpoints.
struct Timings {
  double training = 0;
  double evaluation = 0;
  double checkpoints = 0;
  double total = 0;
};

/// One step of a model's lineage: the learning of one task.
struct Lesson {
  std::string task;
  int train_rows = 0;  ///< 0 where an early release kept no record
  int dev_rows = 0;
  double dev_accuracy = 0;
  double dev_majority = 0;  ///< the dev accuracy of training's most common class
  double temperature = 1;   ///< divides the logits, so that probabilities are calibrated on dev
  bool stars = false;
  // Only `learn` fills these in.
  std::string date;
  std::string parent;  ///< the checksum of the model that it started from
  Names changed_settings;
};

struct Lineage {
  std::vector<Lesson> lessons;
};

/// The lesson of a task that has just been learned. Collective.
Lesson review_lesson(Learner& learner, const Task& task, int index);

/// A run's results so far; it is finished when `accuracy` has a row for each task.
struct RunResult {
  RunIdentity identity;
  AccuracyMatrix accuracy;
  Timings seconds;
  Lineage lineage;
  Findings findings;
};

struct RunStatus {
  std::string state = "waiting";  ///< or running, stopped, failed, finished
  int group = 0;
  int task = 0;  ///< from 1
  std::string task_name;
  Position position;
  double fraction = 0;  ///< of the whole run
  double seconds = 0;
  double updated = 0;  ///< Unix time
};

/// Such as "task 3 (Books), mcl epoch 2, step 17/59".
std::string describe(const RunStatus& status);

/// The last job's plan.
struct ExperimentRecord {
  std::vector<PlannedRun> runs;  ///< all that were asked for, finished ones too
  int tasks = 0;
  bool synthetic = false;
  Layout layout;
};

/// One line. Defined for RunIdentity, Lineage, RunResult, RunStatus and ExperimentRecord.
template <typename Record>
std::string to_json_text(const Record& record);

/// Throws InputError, naming `origin`, for text that is no such record or is from a newer release.
template <typename Record>
Record from_json_text(const std::string& text, const Path& origin);

template <typename Record>
Record read_record(const Path& path) {
  return from_json_text<Record>(read_file(path), path);
}

}  // namespace kan
