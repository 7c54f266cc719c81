#include "experiment/survey.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.hpp"
#include "experiment/run_folder.hpp"
#include "experiment/status.hpp"

namespace kan {
namespace {

/// The last job's layout, if it can serve. Planning afresh for fewer runs would give them larger
/// groups, and so other rounding than the unbroken job's.
std::optional<Layout> earlier_layout(const Path& out, const std::vector<PlannedRun>& pending,
                                     const Resources& resources) {
  if (!exists(experiment_file(out))) return std::nullopt;
  Layout layout = read_record<ExperimentRecord>(experiment_file(out)).layout;
  std::erase_if(layout.runs, [&](const PlannedRun& run) {
    return std::ranges::count(pending, run.id, &PlannedRun::id) == 0;
  });
  if (layout.resources != resources || layout.runs.size() != pending.size()) return std::nullopt;
  return layout;
}

void require_same_experiment(const RunFolder& folder, const RunId& id, const RunIdentity& saved,
                             std::vector<RunRequest> requests) {
  if (saved.id != id) {
    throw InputError("{} holds the files of run {}; move them back", show(folder.path()),
                     quote(saved.id.name()));
  }
  // The closest requests have the most to compare, so theirs is the message.
  std::ranges::stable_sort(requests, std::greater(), [&](const RunRequest& other) {
    return std::pair(other.identity.id.method == id.method,
                     other.identity.id.sequence == id.sequence);
  });
  for (const RunRequest& request : requests) {
    const Names found = differences(saved, request.identity);
    if (found.empty()) continue;
    throw InputError(
        "{} is from another experiment: {}. Use the same data and settings to resume it, or choose "
        "another `experiment.out`",
        show(folder.path()), fmt::join(found, "; "));
  }
}

}  // namespace

ExperimentRecord plan_experiment(const Experiment& experiment) {
  const Path& out = experiment.plan.experiment.out;
  ExperimentRecord record;
  std::vector<PlannedRun> pending;
  for (const auto& [identity, settings, corpus] : experiment.plan.runs) {
    record.runs.push_back({identity.id, find_method(identity.id.method).cost});
    record.tasks = static_cast<int>(identity.tasks.size());
    record.synthetic = identity.synthetic;
    if (!RunFolder(out, identity.id).finished()) pending.push_back(record.runs.back());
  }
  const auto earlier = earlier_layout(out, pending, experiment.resources);
  record.layout = earlier ? *earlier : plan_layout(pending, experiment.resources);
  return record;
}

void inspect_folder(const Experiment& experiment) {
  const Path& out = experiment.plan.experiment.out;
  for (const RunId& id : RunFolder::list(out)) {
    const RunFolder folder(out, id);
    auto saved = folder.result();
    try {
      if (const auto checkpoint = folder.load_checkpoint()) saved = checkpoint->result;
    } catch (const InputError& error) {
      log::warn("{}", error.what());  // the job itself may still recover from the older one
    }
    if (saved) require_same_experiment(folder, id, saved->identity, experiment.plan.runs);
  }
}

std::vector<RunResult> survey_folder(const Experiment& experiment) {
  const Path& out = experiment.plan.experiment.out;
  std::vector<RunResult> finished;
  for (const RunId& id : RunFolder::list(out)) {
    const RunFolder folder(out, id);
    if (auto result = folder.result()) {
      require_same_experiment(folder, id, result->identity, experiment.plan.runs);
      finished.push_back(std::move(*result));
    } else if (const auto checkpoint = folder.recover_checkpoint()) {
      require_same_experiment(folder, id, checkpoint->result.identity, experiment.plan.runs);
    }
    folder.tidy();
  }
  remove_temporaries(out);
  return finished;
}

}  // namespace kan
