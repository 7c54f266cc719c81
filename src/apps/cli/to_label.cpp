#include "apps/cli/to_label.hpp"

#include <algorithm>
#include <map>

#include "base/log.hpp"
#include "model/classes.hpp"
#include "tables/reviews.hpp"

namespace kan::cli {
namespace {

double margin_of(const TaskRecord& task, const Answer& answer) {
  if (task.of_tags) return verdict_of(task, answer).second;
  std::vector<double> probabilities = answer.probabilities;
  std::ranges::sort(probabilities, std::greater());
  return probabilities[0] - probabilities[1];
}

}  // namespace

void require_unlabelled(const Path& file, std::string_view flag) {
  ReadOptions lenient;
  lenient.skip_bad = true;
  if (is_regular_file(file) && !survey_reviews(file, lenient, 0).reviews.empty())
    throw InputError("{} holds labelled reviews; give {} another name", show(file), flag);
}

void write_least_sure(const Predictor& predictor, Target task, const ReadOptions& reading,
                      const PredictArguments& arguments) {
  const bool about = !reading.aspect_column.empty();
  AnswerWriter writer(arguments.output, arguments.csv,
                      about ? Names{"id", "text", "aspect", "label"} : Names{"id", "text", "label"},
                      arguments.input);
  require_unlabelled(arguments.output, "-o");
  // Equal texts have equal keys, so nobody labels one twice.
  std::map<std::tuple<double, std::string, std::string>, Json> ids;
  const auto keep = [&](const RecordBatch& batch, std::span<Json> lines) {
    const std::vector<Answer> answers =
        predictor.answer({.task = task, .about = about, .classes = arguments.classes}, batch.texts,
                         about ? batch.aspects : Names());
    for (std::size_t i = 0; i < answers.size(); ++i) {
      if (answers[i].has_no_text) continue;
      ids.try_emplace(
          {rounded(margin_of(predictor.task(task), answers[i])), batch.texts[i], batch.aspects[i]},
          lines[i]["id"]);
      if (std::ssize(ids) > arguments.least_sure) ids.erase(std::prev(ids.end()));
    }
  };
  stream_records(arguments.input, reading, keep, [](std::span<const Json> /*lines*/) {});
  for (const auto& [key, id] : ids) {
    Json row{{"id", id}, {"text", std::get<1>(key)}};
    if (about) row["aspect"] = std::get<2>(key);
    row["label"] = "";
    writer.add(row);
  }
  writer.finish();
  log::info("fill in the labels of these {}, and give the file to kan_dist learn {}",
            count_of(ids.size(), "review"),
            predictor.family().keeps_statistics ? "--add" : "--relearn, with the earlier ones");
}

}  // namespace kan::cli
