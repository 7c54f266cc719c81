#include <algorithm>
#include <array>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/json.hpp"
#include "kan/core/log.hpp"
#include "kan/core/text.hpp"
#include "kan/serve/predictor.hpp"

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

Json measure(Predictor& predictor, int index, const Path& path) {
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
  return json;
}

std::string as_text(const Json& json) {
  const auto figure = [](const Json& value) { return fmt::format("{:.4f}", value.get<double>()); };
  std::vector<Names> classes{{"class", "reviews", "precision", "recall", "F1"}};
  for (const Json& own : json["classes"]) {
    classes.push_back({own["label"].get<std::string>(), own["examples"].dump(),
                       figure(own["precision"]), figure(own["recall"]), figure(own["f1"])});
  }
  const std::vector<Names> summary{
      {"accuracy", figure(json["accuracy"])},
      {"macro-F1", figure(json["macro_f1"]), "mean of the classes' F1"},
      {"majority", figure(json["majority"]), "share of this file's most common class"},
      {"calibration error", figure(json["calibration_error"]),
       "mean gap between probability and accuracy"}};
  return fmt::format("{} on {}\n\n{}\n{}", printable(json["task"].get<std::string>()),
                     count_of(json["examples"].get<std::size_t>(), "review"),
                     format_table(summary, 3), format_table(classes));
}

}  // namespace

int eval(const Job& job, const ModelArguments& model, const Path& file) {
  return alone(job, [&] {
    Predictor predictor(model.file, overrides_from(model.settings));
    const Json json =
        measure(predictor, predictor.model().task_index(model.task, model.file), file);
    print(model.json ? to_line(json) : as_text(json));
  });
}

}  // namespace kan::cli
