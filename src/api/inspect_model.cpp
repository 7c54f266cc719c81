#include <fmt/ranges.h>

#include "api/inspect.hpp"
#include "base/text.hpp"
#include "catalogue/catalogue.hpp"
#include "clients/client_model.hpp"
#include "model/classes.hpp"

namespace kan::api {
namespace {

std::string lineage_table(const Lineage& lineage) {
  std::vector<Names> rows{
      {"learned", "when", "from version", "train", "dev", "accuracy", "majority"}};
  Names changes;
  for (const TaskUpdate& update : lineage.updates) {
    Names& row = rows.emplace_back(Names{update.task, update.date, update.parent});
    if (update.train_rows > 0) row.push_back(std::to_string(update.train_rows));
    if (update.dev_rows > 0) {
      row.insert(row.end(),
                 {std::to_string(update.dev_rows), fmt::format("{:.4f}", update.dev_accuracy),
                  fmt::format("{:.4f}", update.dev_majority)});
    }
    for (const std::string& change : update.changed_settings) {
      changes.push_back(printable(fmt::format("{} changed {}", update.task, change)) + "\n");
    }
  }
  return fmt::format("{}{}", format_table(rows, 3), fmt::join(changes, ""));
}

/// Each of these two adds to `tasks`, and returns the same as a table.
std::string describe_temperatures(const StoredModel& model, Json& tasks) {
  std::vector<Names> rows{{"task", "classes", "temperature"}};
  for (int index = 0; index < std::ssize(model.identity.tasks); ++index) {
    const TaskRecord task = as_shown(model.identity.tasks[index]);
    const TaskUpdate& update = model.latest_update(index);
    const bool calibrated =
        update.dev_rows > 0 || family_of(model.identity.id.method).keeps_statistics;
    tasks.push_back({{"name", task.name},
                     {"classes", task.classes},
                     {"calibrated", calibrated},
                     {"temperature", update.temperature}});
    rows.push_back({task.name, fmt::format("{}", fmt::join(task.classes, ", ")),
                    calibrated ? fmt::format("{:.3f}", update.temperature) : "not calibrated"});
  }
  return format_table(rows, 2);
}

std::string describe_clients(const StoredModel& model, const analytic::Clients& clients,
                             Json& tasks) {
  std::vector<Names> rows{{"task", "classes", "is", "reviews", "drew on", "measured accuracy"}};
  for (int index = 0; Json& task : tasks) {
    const std::optional<Measurement>& measured = model.latest_update(index++).measured;
    const analytic::Client& client = clients.at(task["name"]);
    const analytic::Terms& terms = client.terms;
    Names marks;
    for (const auto& [name, holds] : {std::pair{"private", terms.is_private},
                                      {"pinned", terms.pinned},
                                      {"balanced", terms.balanced},
                                      {"pooled", terms.pooled},
                                      {"ready", terms.is_ready},
                                      {"tags", !terms.tags.empty()},
                                      {"sentiment", terms.positive >= 0},
                                      {"source", client.is_source()}}) {
      task[name] = holds;
      if (holds) marks.emplace_back(name);
    }
    task["rows"] = static_cast<std::int64_t>(client.sums.rows());
    task["expected_accuracy"] = measured ? Json(measured->accuracy) : Json();
    task["measured_on"] = measured ? Json(measured->reviews) : Json();
    task["drew_on"] = Json::array();
    for (std::size_t other = 0; other < clients.all().size(); ++other) {
      if (client.solution.access[other] != 0) task["drew_on"].push_back(clients.all()[other].name);
    }
    rows.push_back(
        {client.name, fmt::format("{}", fmt::join(task["classes"].get<Names>(), ", ")),
         fmt::format("{}", fmt::join(marks, ", ")), task["rows"].dump(),
         std::to_string(task["drew_on"].size()),
         measured ? fmt::format("{:.2f} on {}", measured->accuracy, measured->reviews) : ""});
  }
  return format_table(rows, 3);
}

}  // namespace

Description describe_model(const Path& path) {
  const StoredModel model = load_model(path);
  const RunIdentity& identity = model.identity;
  const bool holds_vectors = open_stored_vectors(path, model_format) != nullptr;
  Json json{{"kind", "model"},
            {"method", identity.id.method},
            {"version", model.checksum()},
            {"synthetic", identity.synthetic},
            {"vectors",
             {{"inside", holds_vectors},
              {"place", identity.vectors_place},
              {"fingerprint", identity.vectors_fingerprint}}},
            {"settings", identity.settings},
            {"lineage", Json::parse(to_json_text(model.lineage))["updates"]}};

  std::string tasks = describe_temperatures(model, json["tasks"]);
  const Family& family = family_of(identity.id.method);
  if (family.reads_encoder) {
    json["encoder"] = {{"place", identity.vectors_place},
                       {"fingerprint", identity.vectors_fingerprint}};
    if (!identity.encoder_commit.empty()) json["encoder"]["commit"] = identity.encoder_commit;
    json["sums"] = model.holds_sums();
    if (model.holds_sums())
      tasks = describe_clients(model, ClientModel::load(path).clients, json["tasks"]);
  }
  std::string place = identity.vectors_place;
  if (!identity.encoder_commit.empty()) place += ", at commit " + identity.encoder_commit;
  std::vector<Names> settings{{"setting", "value"}};
  for (const auto& [key, value] : identity.settings) settings.push_back({key, value});

  return {json, fmt::format("{}: {} {} model of {}{}, version {}\n{}: {}\n\n{}\n{}\n{}", show(path),
                            identity.id.method.starts_with('a') ? "an" : "a",
                            printable(identity.id.method), count_of(identity.tasks.size(), "task"),
                            identity.synthetic ? " of SYNTHETIC data" : "", model.checksum(),
                            family.input_name, holds_vectors ? "inside" : printable(place), tasks,
                            lineage_table(model.lineage), format_table(settings, 2))};
}

}  // namespace kan::api
