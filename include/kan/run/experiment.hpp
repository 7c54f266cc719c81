#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kan/comm/job.hpp"
#include "kan/core/settings.hpp"
#include "kan/data/corpus.hpp"
#include "kan/run/learner.hpp"
#include "kan/run/records.hpp"

namespace kan {

/// The settings under data, experiment and run.
std::vector<Option> experiment_options();

struct RunRequest {
  RunIdentity identity;
  double cost = 1;
  bool continual = true;  ///< if not, the learner gets `pool_tasks` of all its tasks, as task 0
};

using LearnerFactory = std::function<std::unique_ptr<Learner>(const std::string& method)>;

struct Experiment {
  const Settings& settings;
  const Corpus& corpus;
  std::vector<RunRequest> requests;
  Resources resources;
  /// Sets up one lane of a group, on the thread that will train in it. Collective in the group.
  std::function<LearnerFactory(Comm& group)> open_lane;
};

struct Outcome {
  bool stopped = false;            ///< on request, with runs left to do
  std::vector<RunResult> results;  ///< on rank 0: every finished run in the folder
};

/// The layout that `run_experiment` would use. It changes nothing on disk, and throws InputError
/// if the output folder holds another experiment.
Layout preview_layout(const Experiment& experiment);

/// Trains whichever requested runs the output folder lacks, and writes results.json. Collective.
Outcome run_experiment(const Experiment& experiment, const Job& job);

}  // namespace kan
