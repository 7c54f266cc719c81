#include "papers/lcrf/summary.hpp"

#include <algorithm>
#include <cmath>

#include "tables/label_meaning.hpp"

namespace kan::aspects {
namespace {

int positive_class(const Names& classes, const std::string& given) {
  for (const std::string& name : given.empty() ? Names{"positive", "pos", "good"} : Names{given}) {
    const auto found = std::ranges::find(classes, meaning_of(name), meaning_of);
    if (found != classes.end()) return static_cast<int>(found - classes.begin());
  }
  // Numbers come in the order of their values.
  if (given.empty() && std::isfinite(meaning_of(classes.back()).first))
    return static_cast<int>(classes.size()) - 1;
  throw InputError("give `positive` the task's positive class, such as {}", quote(classes.back()));
}

}  // namespace

std::vector<bool> judge(const Sentences& sentences, const Predictor& predictor, int task,
                        const std::string& positive) {
  const int praise = positive_class(predictor.model().identity.tasks[task].classes, positive);
  Names texts;
  for (const Sentence& sentence : sentences)
    texts.push_back(sentence.text(0, sentence.tokens.size()));
  std::vector<bool> verdicts;
  Question question{task};
  if (predictor.task(task).is_ready) question.classes = {"negative", "positive"};
  for (const Answer& answer : predictor.answer(question, texts))
    verdicts.push_back(answer.label == praise);
  return verdicts;
}

Names aspects_in(const Sentence& sentence, const Labelling& labels) {
  Names found;
  for (const auto& [first, end] : spans_in(labels)) found.push_back(sentence.text(first, end));
  return found;
}

std::vector<AspectSummary> summarise(const Sentences& sentences, const Extraction& extraction,
                                     const std::vector<bool>& verdicts, int least_count) {
  std::map<std::string, std::set<std::size_t>> mentions;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    for (const std::string& aspect : aspects_in(sentences[i], extraction.labels[i]))
      mentions[aspect].insert(i);
  }
  std::vector<AspectSummary> summary;
  for (const auto& [aspect, places] : mentions) {
    if (std::ssize(places) < least_count) continue;
    AspectSummary& row =
        summary.emplace_back(AspectSummary{aspect, static_cast<int>(places.size())});
    if (verdicts.empty()) continue;
    const auto praised = std::ranges::count_if(places, [&](std::size_t i) { return verdicts[i]; });
    row.positive = static_cast<double>(praised) / row.sentences;
  }
  std::ranges::stable_sort(summary, std::greater(), &AspectSummary::sentences);
  return summary;
}

}  // namespace kan::aspects
