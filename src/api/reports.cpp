#include "api/reports.hpp"

namespace kan {
namespace {

Json as_json(const ClientSummary& summary, const std::optional<Measurement>& measured) {
  Json json{{"rows", static_cast<std::int64_t>(summary.rows)},
            {"expected_accuracy", measured ? Json(measured->accuracy) : Json()},
            {"expected_alone", measured && measured->alone ? Json(*measured->alone) : Json()},
            {"measured_on", measured ? measured->reviews : 0},
            {"majority", summary.majority},
            {"drew_on", Json::array()},
            {"solved_again", summary.solved_again},
            {"warnings", summary.warnings}};
  if (const auto& changes = summary.changes) {
    json.update({{"new_rows", changes->added},
                 {"known_rows", changes->known},
                 {"corrected_rows", changes->corrected},
                 {"erased_rows", changes->erased}});
  }
  for (const auto& [task, weight] : summary.drew_on)
    json["drew_on"].push_back({{"task", task}, {"weight", weight}});
  return json;
}

}  // namespace

Json as_json(const UpdateReport& report) {
  const TaskUpdate& update = report.update;
  Json json{{"format", 1},
            {"saved", report.saved},
            {"method", report.method},
            {"task", update.task},
            {"classes", report.classes},
            {"train_rows", update.train_rows},
            {"dev_rows", update.dev_rows},
            {"dev_accuracy", update.dev_accuracy},
            {"dev_majority", update.dev_majority},
            {"checks", Json::array()}};
  if (update.dev_rows == 0) json["dev_accuracy"] = json["dev_majority"] = nullptr;
  if (report.summary) json.update(as_json(*report.summary, update.measured));
  if (report.test_accuracy) json["test_accuracy"] = *report.test_accuracy;
  for (const auto& [task, examples, before, after, too_low] : report.checks) {
    json["checks"].push_back({{"task", task},
                              {"examples", examples},
                              {"before", before},
                              {"after", after},
                              {"too_low", too_low}});
  }
  return json;
}

Json as_json(const std::vector<HeadChange>& changes) {
  Json json{{"format", 1}, {"tasks", Json::array()}};
  for (const auto& [task, pinned, changed] : changes)
    json["tasks"].push_back({{"name", task}, {"pinned", pinned}, {"changed", changed}});
  return json;
}

}  // namespace kan
