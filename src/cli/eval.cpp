#include <algorithm>
#include <array>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/json.hpp"
#include "kan/core/log.hpp"
#include "kan/core/text.hpp"
#include "kan/domains/router.hpp"

namespace kan::cli {
namespace {

/// The mean gap between confidence and accuracy, over ten ranges of confidence.
double calibration_error(const Predictor::Scored& scored, double temperature) {
  std::array<double, 10> gaps{};
  for (int i = 0; i < scored.documents.size(); ++i) {
    const auto logits = row_of(scored.logits, i);
    const double confidence = probabilities(logits, temperature)[best_class(logits)];
    const auto range =
        std::min(static_cast<std::size_t>(confidence * gaps.size()), gaps.size() - 1);
    gaps.at(range) += confidence - (best_class(logits) == scored.documents.label(i) ? 1 : 0);
  }
  double total = 0;
  for (const double gap : gaps) total += std::abs(gap);
  return total / scored.documents.size();
}

/// How the reviews fare when their task is not given.
Json measure_routing(Predictor& predictor, Router& router, int index, const ReviewFile& file,
                     const Predictor::Scored& scored) {
  const std::vector<TaskRecord>& tasks = predictor.model().identity.tasks;
  const Labels labels(tasks[index].classes, predictor.model().lesson_of(index).stars, file);
  Names texts;
  for (const Review& review : file.reviews) {
    if (labels.classify(file.path, review)) texts.push_back(review.text);
  }
  const std::vector<RoutedAnswer> routed = router.answer(texts);
  std::vector<double> right;
  std::vector<double> right_if_told;
  for (int i = 0; i < scored.documents.size(); ++i) {
    const std::optional<int> task = routed[i].task;
    if (!task) continue;
    const int truth = scored.documents.label(i);
    const std::string& answer = tasks[*task].classes[routed[i].answer.label];
    right.push_back(meaning_of(answer) == meaning_of(tasks[index].classes[truth]) ? 1 : 0);
    right_if_told.push_back(best_class(row_of(scored.logits, i)) == truth ? 1 : 0);
  }
  return {{"accepted", right.size()},
          {"to_own_task", std::ranges::count(routed, std::optional(index), &RoutedAnswer::task)},
          {"accuracy", mean(right)},
          {"accuracy_with_own_task", mean(right_if_told)}};
}

Json measure(Predictor& predictor, const ModelArguments& model, const Path& path) {
  const int index = predictor.model().task_index(model.task, model.file);
  const TaskRecord& task = predictor.model().identity.tasks[index];
  ReviewFile file = read_reviews(path, ReadOptions(predictor.settings()));
  const Predictor::Scored scored = predictor.score(index, file);
  for (const std::string& remark : remarks_on(file)) log::warn("{}", remark);

  const Documents& documents = scored.documents;
  const Confusion confusion(scored.logits, documents);
  Json json{{"format", 1},
            {"task", task.name},
            {"examples", documents.size()},
            {"skipped", total_of(file.reading.skipped)},
            {"accuracy", accuracy(scored.logits, documents)},
            {"macro_f1", confusion.macro_f1()},
            {"majority", share_of_class(most_common_class(documents), documents)},
            {"calibration_error",
             calibration_error(scored, predictor.model().lesson_of(index).temperature)}};
  for (int label = 0; label < std::ssize(task.classes); ++label) {
    json["classes"].push_back({{"label", task.classes[label]},
                               {"examples", confusion.actual(label)},
                               {"precision", confusion.precision(label)},
                               {"recall", confusion.recall(label)},
                               {"f1", confusion.f1(label)}});
  }
  json["confusion"] = confusion.counts();
  if (!model.domains.empty()) {
    Router router(predictor, model.domains, overrides_from(model.settings));
    json["routing"] = measure_routing(predictor, router, index, file, scored);
  }
  return json;
}

std::string as_text(const Json& json) {
  const auto figure = [](const Json& value) { return fmt::format("{:.4f}", value.get<double>()); };
  std::vector<Names> classes{{"class", "reviews", "precision", "recall", "F1"}};
  for (const Json& own : json["classes"]) {
    classes.push_back({own["label"].get<std::string>(), own["examples"].dump(),
                       figure(own["precision"]), figure(own["recall"]), figure(own["f1"])});
  }
  std::vector<Names> summary{
      {"accuracy", figure(json["accuracy"])},
      {"macro-F1", figure(json["macro_f1"]), "mean of the classes' F1"},
      {"majority", figure(json["majority"]), "share of this file's most common class"},
      {"calibration error", figure(json["calibration_error"]),
       "mean gap between probability and accuracy"}};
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

int eval(const Job& job, const ModelArguments& model, const Path& file) {
  return alone(job, [&] {
    Predictor predictor(model.file, overrides_from(model.settings));
    const Json json = measure(predictor, model, file);
    print(model.json ? to_line(json) : as_text(json));
  });
}

}  // namespace kan::cli
