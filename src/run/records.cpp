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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lesson, task, train_rows, dev_rows, dev_accuracy, dev_majority,
                                   temperature, stars, date, parent, changed_settings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lineage, lessons)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Findings, macro_f1, majority, parameters, masks, changed_units,
                                   scores)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunResult, identity, accuracy, seconds, lineage, findings)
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

bool consistent(const Lineage& lineage) {
  return std::ranges::all_of(lineage.lessons, [](auto& lesson) { return lesson.temperature > 0; });
}

bool consistent(const Findings& findings, std::size_t tasks) {
  const auto by_task = [&](const auto& list) { return list.empty() || list.size() == tasks; };
  const auto as_long = [&](const std::string& mask) {
    return !mask.empty() && mask.size() == findings.masks[0].size();
  };
  return by_task(findings.macro_f1) && by_task(findings.majority) && by_task(findings.masks) &&
         findings.changed_units.size() == findings.masks.size() &&
         std::ranges::all_of(findings.masks, as_long);
}

bool consistent(const RunResult& result) {
  const AccuracyMatrix& rows = result.accuracy;
  const std::size_t tasks = result.identity.tasks.size();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool is_filled = has_every_row(rows) || i + 1 == rows.size();
    if (rows[i].size() != (is_filled ? i + 1 : 0)) return false;
  }
  return tasks > 0 && rows.size() <= tasks && consistent(result.lineage) &&
         consistent(result.findings, tasks);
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

bool consistent(const RunIdentity& identity) {
  return !identity.tasks.empty() &&
         std::ranges::all_of(identity.tasks, [](auto& task) { return task.classes.size() > 1; });
}
bool consistent(const RunStatus& /*status*/) { return true; }

/// Fills in what earlier releases did not record, with what they did.
void migrate_identity(nlohmann::json& identity) {
  nlohmann::json& settings = identity.at("settings");
  settings.emplace("train.tail_tokens", "0");
  const nlohmann::json& method = identity.at("id").at("method");
  if (method == "best") {
    settings.emplace("best.distillation", "0");
    settings.emplace("best.average_steps", "false");
    settings.emplace("best.read_ngrams", "false");
  }
  if (method != "kan") return;
  settings.emplace("kan.embedding_mean", "0");
  settings.emplace("kan.embedding_scale", "1");
  settings.emplace("kan.embedding_learning_rate", "0");
  settings.emplace("kan.compensate", "false");
  settings.emplace("kan.shared_head", "false");
}

void migrate_result(nlohmann::json& result) {
  migrate_identity(result.at("identity"));
  Lineage lineage;
  for (std::size_t i = 0; i < result.at("accuracy").size(); ++i) {
    lineage.lessons.push_back({.task = result["identity"].at("tasks").at(i).at("name")});
  }
  result.emplace("lineage", lineage);
  result.emplace("findings", Findings());
}

}  // namespace

Names RunIdentity::task_names() const {
  Names names(tasks.size());
  std::ranges::transform(tasks, names.begin(), &TaskRecord::name);
  return names;
}

std::vector<std::string> differences(const RunIdentity& before, const RunIdentity& now) {
  std::vector<std::string> found;
  for (const auto& [key, value] : before.settings) {
    const auto other = now.settings.find(key);
    // kan and kan-random read the same options, and are worth comparing under different ones.
    const bool binds = before.id.method == now.id.method || !key.starts_with("kan.");
    if (binds && other != now.settings.end() && other->second != value) {
      found.push_back(fmt::format("{} was {} and is now {}", key, value, other->second));
    }
  }
  if (before.vectors_fingerprint != now.vectors_fingerprint) {
    found.push_back(fmt::format("the word vectors are not those of {}", before.vectors_place));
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

Lesson review_lesson(Learner& learner, const Task& task, int index) {
  const Array<float> logits = learner.predict(index, task.dev);
  return {.task = task.name,
          .train_rows = task.train.size(),
          .dev_rows = task.dev.size(),
          .dev_accuracy = accuracy(logits, task.dev),
          .dev_majority = share_of_class(most_common_class(task.train), task.dev),
          .temperature = fit_temperature(logits, task.dev),
          .stars = task.stars};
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
    auto json = nlohmann::json::parse(text);
    if (json.at("format").get<int>() > record_format) {
      throw InputError("{} is from a newer kan_dist; upgrade to read it", show(origin));
    }
    if constexpr (std::is_same_v<Record, RunIdentity>) migrate_identity(json);
    if constexpr (std::is_same_v<Record, RunResult>) migrate_result(json);
    if (auto record = json.get<Record>(); consistent(record)) return record;
  } catch (const nlohmann::json::exception& error) {
    cause = printable(std::string_view(error.what()).substr(0, 200));
  }
  throw InputError("{} is damaged ({}); restore it, or delete it to redo what it records",
                   show(origin), cause);
}

template std::string to_json_text(const RunIdentity&);
template std::string to_json_text(const Lineage&);
template std::string to_json_text(const RunResult&);
template std::string to_json_text(const RunStatus&);
template std::string to_json_text(const ExperimentRecord&);
template RunIdentity from_json_text(const std::string&, const Path&);
template Lineage from_json_text(const std::string&, const Path&);
template RunResult from_json_text(const std::string&, const Path&);
template RunStatus from_json_text(const std::string&, const Path&);
template ExperimentRecord from_json_text(const std::string&, const Path&);

}  // namespace kan
