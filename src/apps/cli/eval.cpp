
#include "api/evaluate.hpp"
#include "apps/cli/inputs.hpp"
#include "base/text.hpp"

namespace kan::cli {
namespace {

std::string as_text(const Json& json) {
  const auto figure = [](const Json& value) { return fmt::format("{:.4f}", value.get<double>()); };
  std::vector<Names> classes{{"class", "reviews", "precision", "recall", "F1"}};
  for (const Json& own : json["classes"]) {
    classes.push_back({own["label"].get<std::string>(), own["examples"].dump(),
                       figure(own["precision"]), figure(own["recall"]), figure(own["f1"])});
  }
  std::vector<Names> summary{{"accuracy", figure(json["accuracy"])},
                             {"macro-F1", figure(json["macro_f1"]), "mean of the classes' F1"}};
  if (json.contains("micro_f1")) {
    summary[0].emplace_back("share of reviews with all their tags right");
    summary.push_back({"micro-F1", figure(json["micro_f1"]), "F1 over all tags together"});
  } else {
    summary.insert(summary.end(), {{"majority", figure(json["majority"]),
                                    "share of this file's most common class"},
                                   {"calibration error", figure(json["calibration_error"]),
                                    "mean gap between probability and accuracy"}});
  }
  if (json.contains("mean_error_in_stars"))
    summary.push_back({"error in stars", figure(json["mean_error_in_stars"]),
                       "mean distance from the true rating"});
  if (json.contains("routing")) {
    const Json& routing = json["routing"];
    summary.insert(
        summary.end(),
        {{"accepted", routing["accepted"].dump(), "reviews whose domain was recognised"},
         {"to own task", routing["to_own_task"].dump(),
          "those of them that were sent to this task"},
         {"routed accuracy", figure(routing["accuracy"]), "on the accepted reviews"},
         {"with own task", figure(routing["accuracy_with_own_task"]), "on the same reviews"}});
  }
  return fmt::format("{} on {}\n\n{}\n{}", printable(json["task"].get<std::string>()),
                     count_of(json["examples"].get<std::size_t>(), "review"),
                     format_table(summary, 3), format_table(classes));
}

}  // namespace

int eval(const Job& job, const ModelArguments& model, const Path& file,
         const PredictArguments& asked) {
  return alone(job, [&] {
    const auto predictor = api::open(model.file, overrides_from(model.settings));
    const Target target = asked.general ? general_task : predictor->task_index(model.task);
    predictor->require({.task = target, .classes = asked.classes});
    std::optional<Router> router;
    if (!model.domains.empty())
      router.emplace(*predictor, open_domains(model.domains, model.settings), model.domains);
    auto reading = predictor->settings().get<ReadOptions>();
    reading.classes = predictor->task(target).classes;
    reading.of_tags = predictor->task(target).of_tags;
    choose_aspect_column(predictor->task(target), file, reading);
    const Json json = api::evaluate(*predictor, target, asked.classes, read_reviews(file, reading),
                                    router ? &*router : nullptr);
    print(model.json ? to_line(json) : as_text(json));
  });
}

}  // namespace kan::cli
