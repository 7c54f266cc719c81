#include "experiment/status.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "experiment/or_null.hpp"
#include "experiment/run_folder.hpp"

namespace kan {
namespace {

RunStatus read_status(const RunFolder& folder) {
  constexpr double longest_silence = 90;
  RunStatus status;
  try {
    status = read_record<RunStatus>(folder.status_file());
  } catch (const InputError&) {
    status = {};  // not started, or lost in a power cut: it is never synced
  }
  if (folder.finished()) {
    status.state = "finished";
    status.fraction = 1;
  } else if (status.state == "finished") {
    status = {};
  } else if (status.state == "running" && unix_time() - status.updated > longest_silence) {
    status.state = "silent";
  }
  return status;
}

/// A run goes on at its own pace; one that has barely begun, at the experiment's.
void estimate_time(Progress& progress, const ExperimentRecord& record) {
  constexpr double telling_fraction = 0.05;
  double cost = 0;
  double cost_done = 0;
  double seconds = 0;
  for (std::size_t i = 0; i < record.runs.size(); ++i) {
    cost += record.runs[i].cost;
    cost_done += record.runs[i].cost * progress.runs[i].status.fraction;
    seconds += progress.runs[i].status.seconds;
  }
  if (cost_done <= 0) return;
  progress.fraction = cost_done / cost;

  double longest = 0;
  double all = 0;
  for (std::size_t i = 0; i < record.runs.size(); ++i) {
    const RunStatus& status = progress.runs[i].status;
    const double whole = status.fraction > telling_fraction
                             ? status.seconds / status.fraction
                             : record.runs[i].cost * seconds / cost_done;
    const double left = whole * (1 - status.fraction);
    progress.runs[i].seconds_left = left;
    longest = std::max(longest, left);
    all += left;
  }
  progress.seconds_left = std::max(longest, all / record.layout.total_lanes());
}

}  // namespace

Progress read_progress(const Path& out) {
  if (!exists(experiment_file(out))) {
    throw InputError("no experiment has started in {}; name the folder that `experiment.out` named",
                     show(out));
  }
  const auto record = read_record<ExperimentRecord>(experiment_file(out));
  Progress progress;
  progress.tasks = record.tasks;
  progress.synthetic = record.synthetic;
  for (const PlannedRun& run : record.runs) {
    progress.runs.push_back({run.id, read_status(RunFolder(out, run.id)), {}});
  }
  estimate_time(progress, record);
  return progress;
}

std::string Progress::headline() const {
  const auto finished = std::ranges::count_if(
      runs, [](const RunProgress& run) { return run.status.state == "finished"; });
  const bool estimated = seconds_left && finished < std::ssize(runs);
  return fmt::format("{} of {} finished, {:.0f}% of the work{}", finished,
                     count_of(runs.size(), "run"), 100 * fraction,
                     estimated ? fmt::format(", about {} left", duration(*seconds_left)) : "");
}

std::string Progress::table(bool running_only) const {
  std::vector<std::vector<std::string>> rows{
      {"run", "state", "task", "phase", "epoch", "step", "done", "left"}};
  for (const auto& [id, status, left] : runs) {
    if (running_only && status.state != "running") continue;
    auto& row = rows.emplace_back(std::vector{id.name(), status.state});
    if (status.state == "finished") continue;
    const Position& at = status.position;
    row.insert(
        row.end(),
        {status.task > 0 ? fmt::format("{}/{} {}", status.task, tasks, status.task_name) : "",
         at.phase, at.epoch > 0 ? std::to_string(at.epoch) : "",
         at.steps > 0 ? fmt::format("{}/{}", at.step, at.steps) : "",
         fmt::format("{:.0f}%", 100 * status.fraction), left ? duration(*left) : "?"});
  }
  return format_table(rows, 4);
}

std::string Progress::json() const {
  auto list = nlohmann::ordered_json::array();
  for (const auto& [id, status, left] : runs) {
    list.push_back({{"method", id.method},
                    {"sequence", id.sequence},
                    {"state", status.state},
                    {"task_number", status.task},
                    {"task", status.task_name},
                    {"phase", status.position.phase},
                    {"epoch", status.position.epoch},
                    {"step", status.position.step},
                    {"fraction", status.fraction},
                    {"seconds_left", or_null(left)}});
  }
  return nlohmann::ordered_json{{"synthetic", synthetic},
                                {"tasks", tasks},
                                {"fraction", fraction},
                                {"seconds_left", or_null(seconds_left)},
                                {"runs", list}}
             .dump() +
         "\n";
}

}  // namespace kan
