#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "comm/job.hpp"
#include "experiment/plan.hpp"

namespace kan {

using LearnerFactory = std::function<std::unique_ptr<Learner>(const RunRequest& run)>;
/// Sets up one lane of a group, on the thread that will train in it. Collective in the group.
using OpenLane = std::function<LearnerFactory(Comm& group)>;

struct Experiment {
  const Plan& plan;
  Resources resources;
  OpenLane open_lane;
  /// Called once before any run, if one of `analytic` is left to do. Collective in the world.
  std::function<void()> encode;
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
