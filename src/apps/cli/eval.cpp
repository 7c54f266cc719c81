#include <algorithm>
#include <cmath>

#include "analysis/domains/router.hpp"
#include "apps/cli/commands.hpp"
#include "apps/cli/inputs.hpp"
#include "apps/records/json.hpp"
#include "core/log.hpp"
#include "core/mean.hpp"
#include "core/text.hpp"
#include "data/labels.hpp"
#include "infer/calibration.hpp"
#include "infer/scores.hpp"

namespace kan::cli {
namespace {

double calibration_error(const std::vector<Answer>& answers, const std::vector<int>& labels) {
  Calibration calibration;
  for (std::size_t i = 0; i < answers.size(); ++i)
    calibration.add(answers[i].probabilities, labels[i]);
  return calibration.error();
}

/// How the reviews fare when their task is not given.
Json measure_routing(const std::vector<TaskRecord>& tasks, int index,
                     const std::vector<Answer>& routed, const std::vector<int>& told,
                     const std::vector<int>& labels) {
  std::vector<double> right;
  std::vector<double> right_if_told;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (routed[i].task == unknown_task) continue;
    const std::string& answer = tasks[routed[i].task].classes[routed[i].label];
    right.push_back(meaning_of(answer) == meaning_of(tasks[index].classes[labels[i]]) ? 1 : 0);
    right_if_told.push_back(told[i] == labels[i] ? 1 : 0);
  }
  return {{"accepted", right.size()},
          {"to_own_task", std::ranges::count(routed, index, &Answer::task)},
          {"accuracy", mean(right)},
          {"accuracy_with_own_task", mean(right_if_told)}};
}

/// Nothing unless the classes are three or more ratings.
std::optional<double> mean_error_in_stars(const Names& classes, const std::vector<int>& given,
                                          const std::vector<int>& labels) {
  if (classes.size() < 3 || !std::ranges::all_of(classes, is_star, meaning_of)) return std::nullopt;
  std::vector<double> errors;
  errors.reserve(labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i)
    errors.push_back(
        std::abs(meaning_of(classes[given[i]]).first - meaning_of(classes[labels[i]]).first));
  return mean(errors);
}

Json measure(const ModelArguments& model, const Path& path, bool general) {
  const OpenModel opened(model.file, model.settings);
  const Predictor& predictor = *opened.predictor;
  const int index = general ? general_task : predictor.task_index(model.task);
  predictor.require({index});
  const TaskRecord& task = predictor.task(index);
  std::optional<Router> router;
  if (!model.domains.empty())
    router.emplace(predictor, open_domains(model.domains, model.settings), model.domains);
  auto reading = opened.settings.get<ReadOptions>();
  reading.classes = task.classes;
  choose_aspect_column(task, path, reading);
  ReviewFile file = read_reviews(path, reading);
  skip_unjudged(file,
                [&](std::string_view text) { return predictor.obstacle_in(text) != nullptr; });
  const auto [texts, labels, aspects] =
      Labels(task.classes, general || predictor.model().latest_update(index).stars, file)
          .take_from(file);
  for (const std::string& remark : remarks_on(file)) log::warn("{}", remark);

  const std::vector<Answer> answers =
      predictor.answer({.task = index, .about = file.of_aspects}, texts, aspects);
  std::vector<int> given(answers.size());
  std::ranges::transform(answers, given.begin(), &Answer::label);
  const Confusion confusion(given, labels, static_cast<int>(task.classes.size()));
  double right = 0;
  double commonest = 0;
  for (int label = 0; label < std::ssize(task.classes); ++label) {
    right += confusion.counts()[label][label];
    commonest = std::max<double>(commonest, confusion.actual(label));
  }
  const auto examples = static_cast<double>(labels.size());
  Json json{{"format", 1},
            {"task", task.name},
            {"examples", labels.size()},
            {"skipped", total_of(file.reading.skipped)},
            {"accuracy", right / examples},
            {"macro_f1", confusion.macro_f1()},
            {"majority", commonest / examples},
            {"calibration_error", calibration_error(answers, labels)}};
  for (int label = 0; label < std::ssize(task.classes); ++label) {
    json["classes"].push_back({{"label", task.classes[label]},
                               {"examples", confusion.actual(label)},
                               {"precision", confusion.precision(label)},
                               {"recall", confusion.recall(label)},
                               {"f1", confusion.f1(label)}});
  }
  if (const auto error = mean_error_in_stars(task.classes, given, labels))
    json["mean_error_in_stars"] = *error;
  json["confusion"] = confusion.counts();
  if (router) {
    json["routing"] = measure_routing(predictor.model().identity.tasks, index,
                                      router->answer({}, texts), given, labels);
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

int eval(const Job& job, const ModelArguments& model, const Path& file, bool general) {
  return alone(job, [&] {
    const Json json = measure(model, file, general);
    print(model.json ? to_line(json) : as_text(json));
  });
}

}  // namespace kan::cli
