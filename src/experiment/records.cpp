#include "experiment/records.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "catalogue/catalogue.hpp"
#include "model/json.hpp"
#include "model/migrations.hpp"

namespace kan {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, phase, epoch, step, steps, fraction)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunStatus, state, group, task, task_name, position, fraction,
                                   seconds, updated)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlannedRun, id, cost, group_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Resources, ranks, group_size, sharding_overhead, runs_per_rank,
                                   spare_ranks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, resources, group_sizes, runs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExperimentRecord, runs, tasks, synthetic, layout)

// Found by their argument's namespace, so they cannot be in an unnamed one.
// NOLINTBEGIN(*-anonymous-namespace)
static bool consistent(const ExperimentRecord& record) {
  const Layout& layout = record.layout;
  std::int64_t ranks = 0;
  for (const int size : layout.group_sizes) ranks += size;
  return ranks > 0 && ranks + std::ssize(layout.resources.spare_ranks) == layout.resources.ranks &&
         std::ranges::min(layout.group_sizes) > 0 &&
         std::ranges::all_of(layout.runs, [&](const PlannedRun& run) {
           return std::ranges::count(layout.group_sizes, run.group_size) > 0;
         });
}

static bool consistent(const RunStatus& /*status*/) { return true; }
// NOLINTEND(*-anonymous-namespace)

namespace {

/// A method's own options, and what its recipe sets, need not be those of the methods beside it.
bool is_own(const std::string& key, const RunId& run) {
  return std::ranges::any_of(method_catalogue(), [&](const MethodEntry& entry) {
    return entry.name == run.method &&
           (entry.recipe.contains(key) || std::ranges::count(entry.options, key, &Option::key) > 0);
  });
}

}  // namespace

std::vector<std::string> differences(const RunIdentity& before, const RunIdentity& now) {
  std::vector<std::string> found;
  for (const auto& [key, value] : before.settings) {
    const auto other = now.settings.find(key);
    if (other == now.settings.end() || other->second == value) continue;
    const bool binds =
        before.id.method == now.id.method || !(is_own(key, before.id) || is_own(key, now.id));
    if (binds) {
      found.push_back(fmt::format("{} was {} and is now {}", key, value, other->second));
    }
  }
  // With analytic.adapt_first, each order has an encoder of its own.
  const auto is_adapted = [](const RunIdentity& run) {
    return run.vectors_place.ends_with("/adapted/" + run.tasks.at(0).name);
  };
  const bool may_differ = before.id != now.id && is_adapted(before) && is_adapted(now);
  const Family& family = family_of(now.id.method);
  if (&family_of(before.id.method) == &family && !may_differ &&
      !matches_fingerprint(before.vectors_fingerprint, now.vectors_fingerprint)) {
    found.push_back(fmt::format("the {} are not those of {}",
                                family.reads_encoder ? "encoder's files" : "word vectors",
                                before.vectors_place));
  }
  if (!before.precision.empty() && !now.precision.empty() && before.precision != now.precision) {
    found.push_back(
        fmt::format("run.precision was {} and is now {}", before.precision, now.precision));
  }
  if (before.tasks.size() != now.tasks.size()) {
    found.push_back(fmt::format("the number of tasks was {} and is now {}", before.tasks.size(),
                                now.tasks.size()));
  } else if (before.id.sequence == now.id.sequence && before.task_names() != now.task_names()) {
    found.push_back(fmt::format("the order of tasks was {}", fmt::join(before.task_names(), ",")));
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

template std::string to_json_text(const RunStatus&);
template std::string to_json_text(const ExperimentRecord&);
template RunStatus from_json_text(const std::string&, const Path&);
template ExperimentRecord from_json_text(const std::string&, const Path&);

}  // namespace kan
