#include <fmt/ranges.h>

#include "cli/inspect.hpp"
#include "kan/core/text.hpp"
#include "kan/run/model_file.hpp"

namespace kan::cli {
namespace {

std::string lineage_table(const Lineage& lineage) {
  std::vector<Names> rows{
      {"learned", "when", "from version", "train", "dev", "accuracy", "majority"}};
  Names changes;
  for (const Lesson& lesson : lineage.lessons) {
    Names& row = rows.emplace_back(Names{lesson.task, lesson.date, lesson.parent});
    if (lesson.dev_rows == 0) continue;
    row.insert(row.end(), {std::to_string(lesson.train_rows), std::to_string(lesson.dev_rows),
                           fmt::format("{:.4f}", lesson.dev_accuracy),
                           fmt::format("{:.4f}", lesson.dev_majority)});
    for (const std::string& change : lesson.changed_settings) {
      changes.push_back(printable(fmt::format("{} changed {}", lesson.task, change)) + "\n");
    }
  }
  return fmt::format("{}{}", format_table(rows, 3), fmt::join(changes, ""));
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
            {"lineage", Json::parse(to_json_text(model.lineage))["lessons"]}};

  std::vector<Names> tasks{{"task", "classes", "temperature"}};
  for (int index = 0; index < std::ssize(identity.tasks); ++index) {
    const TaskRecord& task = identity.tasks[index];
    const Lesson& lesson = model.lesson_of(index);
    const bool calibrated = lesson.dev_rows > 0;
    json["tasks"].push_back({{"name", task.name},
                             {"classes", task.classes},
                             {"calibrated", calibrated},
                             {"temperature", lesson.temperature}});
    tasks.push_back({task.name, fmt::format("{}", fmt::join(task.classes, ", ")),
                     calibrated ? fmt::format("{:.3f}", lesson.temperature) : "not calibrated"});
  }
  std::vector<Names> settings{{"setting", "value"}};
  for (const auto& [key, value] : identity.settings) settings.push_back({key, value});

  return {
      json,
      fmt::format("{}: a {} model of {}{}, version {}\nword vectors: {}\n\n{}\n{}\n{}", show(path),
                  printable(identity.id.method), count_of(identity.tasks.size(), "task"),
                  identity.synthetic ? " of SYNTHETIC data" : "", model.checksum(),
                  holds_vectors ? "inside" : printable(identity.vectors_place),
                  format_table(tasks, 2), lineage_table(model.lineage), format_table(settings, 2))};
}

}  // namespace kan::cli
