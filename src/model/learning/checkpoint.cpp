#include "model/learning/checkpoint.hpp"

#include <algorithm>

#include "model/json.hpp"
#include "model/migrations.hpp"

namespace kan {

template <>
inline constexpr int record_format<RunResult> = record_format<Lineage>;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timings, training, evaluation, checkpoints, total)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Findings, macro_f1, majority, parameters, masks, changed_units,
                                   scores)

// These three are found by their argument's namespace, so they cannot be in an unnamed one.
// NOLINTBEGIN(*-anonymous-namespace)
static void to_json(nlohmann::json& json, const RunResult& result) {
  json = {{"identity", result.identity}, {"accuracy", result.accuracy}, {"seconds", result.seconds},
          {"lineage", result.lineage},   {"findings", result.findings}, {"grus", result.grus}};
}

static void from_json(const nlohmann::json& json, RunResult& result) {
  json.at("identity").get_to(result.identity);
  json.at("accuracy").get_to(result.accuracy);
  json.at("seconds").get_to(result.seconds);
  result.lineage =
      json.value("lineage", unrecorded_lineage(result.identity, result.accuracy.size()));
  result.findings = json.value("findings", Findings());
  result.grus = json.value("grus", std::set<std::string>());
}

static bool consistent(const RunResult& result) {
  const AccuracyMatrix& rows = result.accuracy;
  const std::size_t tasks = result.identity.tasks.size();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool is_filled = has_every_row(rows) || i + 1 == rows.size();
    if (rows[i].size() != (is_filled ? i + 1 : 0)) return false;
  }
  const Findings& findings = result.findings;
  const auto by_task = [&](const auto& list) { return list.empty() || list.size() == tasks; };
  const auto as_long = [&](const std::string& mask) {
    return !mask.empty() && mask.size() == findings.masks[0].size();
  };
  return tasks > 0 && rows.size() <= tasks && consistent(result.lineage) &&
         by_task(findings.macro_f1) && by_task(findings.majority) && by_task(findings.masks) &&
         findings.changed_units.size() == findings.masks.size() &&
         std::ranges::all_of(findings.masks, as_long);
}
// NOLINTEND(*-anonymous-namespace)

template std::string to_json_text(const RunResult&);
template RunResult from_json_text(const std::string&, const Path&);

void write_checkpoint(const Path& path, Checkpoint checkpoint, const std::optional<Path>& backup) {
  State state;
  state.set("run", to_json_text(checkpoint.result));
  state.set("metrics", std::move(checkpoint.metrics));
  state.nest("learner", std::move(checkpoint.learner));
  save_state(path, checkpoint_format, state, backup);
}

Checkpoint read_checkpoint(const Path& path) {
  return read_state_file(path, checkpoint_format, [&](State& state) {
    Checkpoint found{from_json_text<RunResult>(state.text("run"), path), state.text("metrics"),
                     state.extract("learner")};
    if (needs_migration(found.result.identity, found.learner))
      migrate(found.result.identity, found.learner);
    return found;
  });
}

}  // namespace kan
