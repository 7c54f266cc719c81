#include "model/json.hpp"

#include <algorithm>

#include "model/classes.hpp"
#include "model/migrations.hpp"
#include "tables/tags.hpp"

namespace kan {

void to_json(nlohmann::json& json, const TaskRecord& task) {
  json = {{"name", task.name}, {"classes", task.classes}, {"fingerprint", task.fingerprint}};
  if (task.of_aspects) json["of_aspects"] = true;
  if (task.is_ready) json["ready"] = true;
  if (task.of_tags) json["of_tags"] = true;
}

void from_json(const nlohmann::json& json, TaskRecord& task) {
  json.at("name").get_to(task.name);
  json.at("classes").get_to(task.classes);
  json.at("fingerprint").get_to(task.fingerprint);
  task.of_aspects = json.value("of_aspects", false);
  task.is_ready = json.value("ready", false);
  task.of_tags = json.value("of_tags", false);
}

void to_json(nlohmann::json& json, const TaskUpdate& update) {
  json = {{"task", update.task},
          {"train_rows", update.train_rows},
          {"dev_rows", update.dev_rows},
          {"dev_accuracy", update.dev_accuracy},
          {"dev_majority", update.dev_majority},
          {"temperature", update.temperature},
          {"stars", update.stars},
          {"date", update.date},
          {"parent", update.parent},
          {"changed_settings", update.changed_settings}};
  if (!update.precision.empty()) json["precision"] = update.precision;
  if (const auto& measured = update.measured) {
    json["measured"] = {{"reviews", measured->reviews}, {"accuracy", measured->accuracy}};
    if (measured->alone) json["measured"]["alone"] = *measured->alone;
  }
}

void from_json(const nlohmann::json& json, TaskUpdate& update) {
  update = {json.at("task"),
            json.at("train_rows"),
            json.at("dev_rows"),
            json.at("dev_accuracy"),
            json.at("dev_majority"),
            json.at("temperature"),
            json.at("stars"),
            json.value("precision", ""),
            json.at("date"),
            json.at("parent"),
            json.at("changed_settings").get<Names>()};
  if (!json.contains("measured")) return;
  const nlohmann::json& measured = json["measured"];
  Measurement& own =
      update.measured.emplace(Measurement{measured.at("reviews"), measured.at("accuracy")});
  if (measured.contains("alone")) own.alone = measured["alone"].get<double>();
}

void to_json(nlohmann::json& json, const RunIdentity& identity) {
  json = {{"id", identity.id},
          {"tasks", identity.tasks},
          {"settings", identity.settings},
          {"vectors_fingerprint", identity.vectors_fingerprint},
          {"vectors_place", identity.vectors_place},
          {"synthetic", identity.synthetic}};
  if (!identity.encoder_commit.empty()) json["encoder_commit"] = identity.encoder_commit;
  if (!identity.precision.empty()) json["precision"] = identity.precision;
}

void from_json(const nlohmann::json& json, RunIdentity& identity) {
  json.at("id").get_to(identity.id);
  json.at("tasks").get_to(identity.tasks);
  json.at("settings").get_to(identity.settings);
  json.at("vectors_fingerprint").get_to(identity.vectors_fingerprint);
  json.at("vectors_place").get_to(identity.vectors_place);
  json.at("synthetic").get_to(identity.synthetic);
  identity.encoder_commit = json.value("encoder_commit", "");
  identity.precision = json.value("precision", "");
  migrate(identity);
}

void to_json(nlohmann::json& json, const Lineage& lineage) { json["updates"] = lineage.updates; }
void from_json(const nlohmann::json& json, Lineage& lineage) {
  // Format 1 had another name for them.
  json.at(json.contains("lessons") ? "lessons" : "updates").get_to(lineage.updates);
}

bool consistent(const RunIdentity& identity) {
  return !identity.tasks.empty() && std::ranges::all_of(identity.tasks, [](auto& task) {
    if (task.of_tags && std::ranges::count(task.classes, no_tags) != 1) return false;
    return task.is_ready ? task.classes == sentiment_classes() : task.classes.size() > 1;
  });
}

bool consistent(const Lineage& lineage) {
  return std::ranges::all_of(lineage.updates, [](auto& update) { return update.temperature > 0; });
}

template std::string to_json_text(const RunIdentity&);
template std::string to_json_text(const Lineage&);
template RunIdentity from_json_text(const std::string&, const Path&);
template Lineage from_json_text(const std::string&, const Path&);

}  // namespace kan
