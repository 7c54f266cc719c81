#include "apps/cli/to_label.hpp"

#include <algorithm>
#include <map>

#include "core/log.hpp"
#include "data/reviews.hpp"

namespace kan::cli {
namespace {

double margin_of(std::vector<double> probabilities) {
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

void write_least_sure(const Predictor& predictor, int task, const ReadOptions& reading,
                      const PredictArguments& arguments) {
  AnswerWriter writer(arguments.output, arguments.csv, {"id", "text", "label"}, arguments.input);
  require_unlabelled(arguments.output, "-o");
  // Equal texts have equal keys, so nobody labels one twice.
  std::map<std::pair<double, std::string>, Json> ids;
  const auto keep = [&](std::span<const std::string> texts, std::span<Json> lines) {
    const std::vector<Answer> answers = predictor.answer(task, texts);
    for (std::size_t i = 0; i < answers.size(); ++i) {
      if (trim(texts[i]).empty()) continue;
      ids.try_emplace({rounded(margin_of(answers[i].probabilities)), texts[i]}, lines[i]["id"]);
      if (std::ssize(ids) > arguments.least_sure) ids.erase(std::prev(ids.end()));
    }
  };
  stream_records(arguments.input, reading, keep, [](std::span<const Json> /*lines*/) {});
  for (const auto& [key, id] : ids) writer.add({{"id", id}, {"text", key.second}, {"label", ""}});
  writer.finish();
  log::info(
      "fill in the labels of these {}, and give the file to kan_dist learn {}",
      count_of(ids.size(), "review"),
      predictor.model().identity.is_analytic() ? "--add" : "--relearn, with the earlier ones");
}

}  // namespace kan::cli
