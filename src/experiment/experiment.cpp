#include "experiment/experiment.hpp"

#include <algorithm>
#include <future>
#include <thread>

#include "base/log.hpp"
#include "base/stop.hpp"
#include "base/text.hpp"
#include "experiment/progress_display.hpp"
#include "experiment/results.hpp"
#include "experiment/sequence_run.hpp"
#include "experiment/status.hpp"
#include "experiment/survey.hpp"
#include "experiment/watchdog.hpp"

namespace kan {
namespace {

LearnerFactory open_lane(const Experiment& experiment, const Group& group) {
  try {
    return experiment.open_lane(group.comm);
  } catch (const CommError& error) {
    throw CommError("group {}: {}", group.number, error.what());
  }
}

/// The first free run of the queue, the same on all ranks of the group.
const RunRequest* claim_run(const Experiment& experiment, const std::vector<RunId>& queue,
                            const Group& group) {
  std::string name;
  if (group.comm.leads() && !group.board.stopping()) {
    const auto claimed =
        std::ranges::find_if(queue, [&](const RunId& id) { return group.board.claim(id); });
    if (claimed != queue.end()) name = claimed->name();
  }
  group.comm.broadcast(name);
  const auto request = std::ranges::find(experiment.plan.runs, name,
                                         [](auto& other) { return other.identity.id.name(); });
  return request == experiment.plan.runs.end() ? nullptr : &*request;
}

/// Trains runs until none is free, and returns their results as JSON Lines on the group's leader.
/// On an error it ends the job then and there: closing a lane could wait for a rank that is gone.
std::string work_lane(const Experiment& experiment, const std::vector<RunId>& queue,
                      const Group& group, const Job& job) {
  std::string results;
  LearnerFactory make_learner;
  try {
    while (const RunRequest* request = claim_run(experiment, queue, group)) {
      if (!make_learner) make_learner = open_lane(experiment, group);
      const RunResult result =
          SequenceRun(group, *request, [&] { return make_learner(*request); }).run();
      if (group.comm.leads()) results += to_json_text(result);
    }
  } catch (const Stopped&) {
    // The request may have reached this rank alone.
    std::ignore = group.board.stopping();
  } catch (const std::exception& error) {
    // A group usually fails as one. Its leader reports and ends the job; the rest speak only if
    // that does not happen.
    if (!group.comm.leads()) std::this_thread::sleep_for(std::chrono::seconds(3));
    job.fail(error);
  }
  return results;
}

std::string work_lanes(const Experiment& experiment, const Layout& layout, const Group& group,
                       const Job& job) {
  std::vector<std::future<std::string>> lanes(layout.lanes(group.number));
  for (int lane = 0; lane < std::ssize(lanes); ++lane) {
    // The first works on this thread, when its result is asked for.
    lanes[lane] = std::async(lane == 0 ? std::launch::deferred : std::launch::async, [&, lane] {
      return work_lane(experiment, layout.queue(group.number, lane), group, job);
    });
  }
  std::string results;
  for (auto& lane : lanes) results += lane.get();
  return results;
}

/// Runs the layout, and returns the results of what it finished.
std::vector<RunResult> train(const Experiment& experiment, const Layout& layout,
                             const JobBoard& board, const Job& job) {
  Comm& world = job.world();
  const Plan& plan = experiment.plan;
  const Path& out = plan.experiment.out;
  const ProgressStyle style = plan.job.progress;
  const bool live =
      style == ProgressStyle::automatic ? error_output_is_terminal() : style == ProgressStyle::live;
  std::string display = live ? "live" : "plain";
  world.broadcast(display);
  log::set_live_display(display == "live");
  std::optional<ProgressDisplay> progress;
  if (world.leads()) progress.emplace(out, display == "live");

  world.set_deadline(plan.job.deadline_seconds);
  const int number = layout.group_of(world.rank());
  const auto comm = world.split(number);
  const Group group{number, *comm, plan, board};
  log::detail("rank {} of {} is rank {} of {} in group {}", world.rank(), world.size(),
              comm->rank(), comm->size(), number);

  const std::string own = work_lanes(experiment, layout, group, job);
  world.barrier(Watchdog(plan, board, world.leads()));
  progress.reset();
  log::set_live_display(false);

  // By message, because a network file system may show another host's new files late.
  std::vector<RunResult> results;
  for (const std::string& lines : world.gather(own)) {
    for (const std::string_view line : split(lines, '\n')) {
      if (!line.empty()) results.push_back(from_json_text<RunResult>(std::string(line), out));
    }
  }
  return results;
}

}  // namespace

Layout preview_layout(const Experiment& experiment) {
  inspect_folder(experiment);
  return plan_experiment(experiment).layout;
}

Outcome run_experiment(const Experiment& experiment, const Job& job) {
  Comm& world = job.world();
  const Path& out = experiment.plan.experiment.out;
  const JobBoard board(out, world);

  Outcome outcome;
  std::string plan;
  together(world, [&] {
    if (!world.leads()) return;
    outcome.results = survey_folder(experiment);
    plan = to_json_text(plan_experiment(experiment));
    write_file(experiment_file(out), plan);
    write_file(out / "settings.toml", experiment.plan.to_toml());
    make_folder(out / "logs");
  });
  world.broadcast(plan);
  const Layout layout = from_json_text<ExperimentRecord>(plan, experiment_file(out)).layout;

  if (!layout.runs.empty()) {
    together(world,
             [&] { log::open_file(out / "logs" / fmt::format("rank-{}.log", world.rank())); });
    if (world.leads()) {
      for (const Corpus& corpus : experiment.plan.corpora) log_audit(corpus);
      log::info("training {}, into {}", layout.describe(), show(out));
    }
    if (std::ranges::any_of(layout.runs,
                            [](auto& run) { return family_of(run.id.method).reads_encoder; }))
      experiment.encode();
    const std::vector<RunResult> results = train(experiment, layout, board, job);
    outcome.stopped = results.size() < layout.runs.size();
    outcome.results.insert(outcome.results.end(), results.begin(), results.end());
  }
  together(world, [&] {
    if (world.leads() && !outcome.results.empty()) {
      write_file(out / "results.json", results_json(outcome.results));
    }
  });
  return outcome;
}

}  // namespace kan
