#include "model/json.hpp"

#include <algorithm>

#include "model/migrations.hpp"

namespace kan {

void to_json(nlohmann::json& json, const TaskRecord& task) {
  json = {{"name", task.name}, {"classes", task.classes}, {"fingerprint", task.fingerprint}};
  if (task.of_aspects) json["of_aspects"] = true;
}

void from_json(const nlohmann::json& json, TaskRecord& task) {
  json.at("name").get_to(task.name);
  json.at("classes").get_to(task.classes);
  json.at("fingerprint").get_to(task.fingerprint);
  task.of_aspects = json.value("of_aspects", false);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskUpdate, task, train_rows, dev_rows, dev_accuracy,
                                   dev_majority, temperature, stars, date, parent, changed_settings)

void to_json(nlohmann::json& json, const RunIdentity& identity) {
  json = {{"id", identity.id},
          {"tasks", identity.tasks},
          {"settings", identity.settings},
          {"vectors_fingerprint", identity.vectors_fingerprint},
          {"vectors_place", identity.vectors_place},
          {"synthetic", identity.synthetic}};
}

void from_json(const nlohmann::json& json, RunIdentity& identity) {
  json.at("id").get_to(identity.id);
  json.at("tasks").get_to(identity.tasks);
  json.at("settings").get_to(identity.settings);
  json.at("vectors_fingerprint").get_to(identity.vectors_fingerprint);
  json.at("vectors_place").get_to(identity.vectors_place);
  json.at("synthetic").get_to(identity.synthetic);
  migrate(identity);
}

void to_json(nlohmann::json& json, const Lineage& lineage) { json["lessons"] = lineage.updates; }
void from_json(const nlohmann::json& json, Lineage& lineage) {
  json.at("lessons").get_to(lineage.updates);
}

bool consistent(const RunIdentity& identity) {
  return !identity.tasks.empty() &&
         std::ranges::all_of(identity.tasks, [](auto& task) { return task.classes.size() > 1; });
}

bool consistent(const Lineage& lineage) {
  return std::ranges::all_of(lineage.updates, [](auto& update) { return update.temperature > 0; });
}

template std::string to_json_text(const RunIdentity&);
template std::string to_json_text(const Lineage&);
template RunIdentity from_json_text(const std::string&, const Path&);
template Lineage from_json_text(const std::string&, const Path&);

}  // namespace kan
