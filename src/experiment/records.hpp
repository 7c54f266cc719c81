#pragma once

#include "experiment/layout.hpp"
#include "model/learning/checkpoint.hpp"

/// What an output folder records about an experiment. docs/development/formats.md describes the
/// files.
namespace kan {

/// How `now` differs from `before`, a phrase each. For two runs of one experiment, only what they
/// must share is compared.
std::vector<std::string> differences(const RunIdentity& before, const RunIdentity& now);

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

}  // namespace kan
