#include "model/predictor.hpp"

#include <algorithm>
#include <cctype>

#include <ranges>
#include "base/text.hpp"
#include "model/classes.hpp"
#include "tables/label_meaning.hpp"
#include "text/no_answer.hpp"

namespace kan {

Predictor::Predictor(StoredModel model, Path origin, const Family& family, Settings settings)
    : origin_(std::move(origin)),
      model_(std::move(model)),
      family_(family),
      settings_(std::move(settings)),
      answerer_(family.open({model_, origin_, settings_})) {
  std::ranges::transform(model_.identity.tasks, std::back_inserter(shown_), as_shown);
}

void Predictor::require(const Question& question) const {
  answerer_->require(question);
  if (question.classes.empty()) return;
  if (question.task == routed_task)
    throw InputError("`classes` are those of one task, so they go without `route`; give `task`");
  chosen_classes(task(question.task), question.classes);
}

const char* Predictor::obstacle_in(Target task, std::string_view text) const {
  return is_no_answer(text) ? no_text_warning : answerer_->obstacle_in(task, text);
}

std::vector<Answer> Predictor::answer(const Question& question, std::span<const std::string> texts,
                                      std::span<const std::string> about) const {
  require(question);
  if (about.size() != (question.about ? texts.size() : 0))
    throw InputError("there are {} and {}", count_of(texts.size(), "text"),
                     count_of(about.size(), "aspect"));
  std::vector<Answer> answers(texts.size(), {.task = question.task, .has_no_text = true});
  std::vector<std::size_t> places;
  Names judged;
  Names aspects;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (const char* const obstacle = obstacle_in(question.task, texts[i])) {
      answers[i].why_no_text = obstacle;
      answers[i].language = language_of(texts[i]);
      continue;
    }
    places.push_back(i);
    judged.push_back(texts[i]);
    if (question.about) aspects.push_back(about[i]);
  }
  if (places.empty()) return answers;
  std::vector<Answer> found = answerer_->answer(question, judged, aspects);
  auto mentioned = question.aspects ? mentions(question, judged)
                                    : std::vector<std::vector<Mention>>(judged.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    Answer& answer = answers[places[i]] = std::move(found[i]);
    if (!question.classes.empty() && !answer.has_no_text)
      answer.label =
          restrict_to(chosen_classes(task(question.task), question.classes), answer.probabilities);
    answer.aspects = std::move(mentioned[i]);
    answer.has_no_aspect = question.about && trim(aspects[i]).empty();
  }
  return answers;
}

std::vector<std::vector<Mention>> Predictor::mentions(const Question& question,
                                                      std::span<const std::string> texts) const {
  require({.task = question.task, .aspects = true});
  auto found = answerer_->mentions(question.task, texts);
  // The classes of a task of topics, say, tell nothing of how to judge aspects.
  const TaskRecord& judge = aspect_judge(question.task);
  const auto is_judges = [&](const std::string& name) {
    return std::ranges::count(judge.classes, meaning_of(trim(name)), meaning_of) > 0;
  };
  if (question.classes.empty() || !std::ranges::all_of(question.classes, is_judges)) return found;
  const std::vector<int> chosen = chosen_classes(judge, question.classes);
  for (Mention& mention : found | std::views::join)
    mention.label = restrict_to(chosen, mention.probabilities);
  return found;
}

const TaskRecord& Predictor::aspect_judge(Target target) const {
  static const TaskRecord heads{"aspects", sentiment_classes()};
  return target != routed_task && task(target).of_aspects ? task(target) : heads;
}

const TaskRecord& Predictor::task(Target target) const {
  return target == general_task ? general_record() : shown_.at(std::get<int>(target));
}

}  // namespace kan
