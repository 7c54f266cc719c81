#include "kan/run/records.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace kan {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunId, method, sequence)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskRecord, name, classes, fingerprint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunIdentity, id, tasks, settings, vectors_fingerprint,
                                   vectors_place, synthetic)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timings, training, evaluation, checkpoints, total)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunResult, identity, accuracy, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, phase, epoch, step, steps, fraction)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunStatus, state, group, task, task_name, position, fraction,
                                   seconds, updated)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlannedRun, id, cost, group_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Resources, ranks, group_size, sharding_overhead, runs_per_rank,
                                   spare_ranks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, resources, group_sizes, runs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExperimentRecord, runs, tasks, synthetic, layout)

namespace {

constexpr int record_format = 1;

bool consistent(const RunResult& result) {
  std::size_t length = 0;
  return !result.identity.tasks.empty() && result.accuracy.size() <= result.identity.tasks.size() &&
         std::ranges::all_of(result.accuracy, [&](auto& row) { return row.size() == ++length; });
}

bool consistent(const ExperimentRecord& record) {
  const Layout& layout = record.layout;
  std::int64_t ranks = 0;
  for (const int size : layout.group_sizes) ranks += size;
  return ranks > 0 && ranks + std::ssize(layout.resources.spare_ranks) == layout.resources.ranks &&
         std::ranges::min(layout.group_sizes) > 0 &&
         std::ranges::all_of(layout.runs, [&](const PlannedRun& run) {
           return std::ranges::count(layout.group_sizes, run.group_size) > 0;
         });
}

bool consistent(const RunIdentity& /*identity*/) { return true; }
bool consistent(const RunStatus& /*status*/) { return true; }

Names names_of(const std::vector<TaskRecord>& tasks) {
  Names names;
  for (const TaskRecord& task : tasks) names.push_back(task.name);
  return names;
}

}  // namespace

std::vector<std::string> differences(const RunIdentity& before, const RunIdentity& now) {
  std::vector<std::string> found;
  for (const auto& [key, value] : before.settings) {
    const auto other = now.settings.find(key);
    if (other != now.settings.end() && other->second != value) {
      found.push_back(fmt::format("{} was {} and is now {}", key, value, other->second));
    }
  }
  if (before.vectors_fingerprint != now.vectors_fingerprint) {
    found.push_back(fmt::format("the word vectors are not those of {}", before.vectors_place));
  }
  if (before.tasks.size() != now.tasks.size()) {
    found.push_back(fmt::format("the number of tasks was {} and is now {}", before.tasks.size(),
                                now.tasks.size()));
  } else if (before.id.sequence == now.id.sequence &&
             names_of(before.tasks) != names_of(now.tasks)) {
    found.push_back(
        fmt::format("the order of tasks was {}", fmt::join(names_of(before.tasks), ",")));
  }
  for (const TaskRecord& task : before.tasks) {
    const auto other = std::ranges::find(now.tasks, task.name, &TaskRecord::name);
    if (other != now.tasks.end() &&
        (other->fingerprint != task.fingerprint || other->classes != task.classes)) {
      found.push_back(fmt::format("the reviews of {} have changed", task.name));
    }
  }
  for (std::string& phrase : found) phrase = printable(phrase);
  return found;
}

std::string describe(const RunStatus& status) {
  const Position& at = status.position;
  std::string text = fmt::format("task {} ({})", status.task, status.task_name);
  if (!at.phase.empty()) text += ", " + at.phase;
  if (at.epoch > 0) text += fmt::format(" epoch {}", at.epoch);
  if (at.steps > 0) text += fmt::format(", step {}/{}", at.step, at.steps);
  return printable(text);
}

template <typename Record>
std::string to_json_text(const Record& record) {
  nlohmann::json json = record;
  json["format"] = record_format;
  // A path need not be UTF-8.
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

template <typename Record>
Record from_json_text(const std::string& text, const Path& origin) {
  std::string cause = "its parts do not agree";
  try {
    const auto json = nlohmann::json::parse(text);
    if (json.at("format").get<int>() > record_format) {
      throw InputError("{} is from a newer kan_dist; upgrade to read it", show(origin));
    }
    if (auto record = json.get<Record>(); consistent(record)) return record;
  } catch (const nlohmann::json::exception& error) {
    cause = printable(std::string_view(error.what()).substr(0, 200));
  }
  throw InputError("{} is damaged ({}); restore it, or delete it to redo what it records",
                   show(origin), cause);
}

template std::string to_json_text(const RunIdentity&);
template std::string to_json_text(const RunResult&);
template std::string to_json_text(const RunStatus&);
template std::string to_json_text(const ExperimentRecord&);
template RunIdentity from_json_text(const std::string&, const Path&);
template RunResult from_json_text(const std::string&, const Path&);
template RunStatus from_json_text(const std::string&, const Path&);
template ExperimentRecord from_json_text(const std::string&, const Path&);

}  // namespace kan
