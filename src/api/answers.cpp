#include "api/answers.hpp"

#include <cmath>

#include "model/classes.hpp"
#include "papers/domains/domain_model.hpp"
#include "text/normalise.hpp"

namespace kan {
namespace {

void spell_explanation(const TaskRecord& task, const Explanation& explanation, Json& json) {
  json["explanation"] = Json::array();
  for (const auto& [text, start, end, weight] : explanation.words)
    json["explanation"].push_back(
        {{"text", text}, {"start", start}, {"end", end}, {"weight", weight}});
  json["base"] = explanation.base;
  json["runner_up"] = task.classes[explanation.runner_up];
}

void spell_aspects(const TaskRecord& judge, const std::vector<Mention>& mentions, Json& json) {
  json["aspects"] = Json::array();
  for (const Mention& mention : mentions) {
    json["aspects"].push_back(
        {{"aspect", mention.listed_as.empty() ? fold_characters(mention.text) : mention.listed_as},
         {"text", mention.text},
         {"start", mention.start},
         {"end", mention.end},
         {"label", judge.classes[mention.label]},
         {"probability", rounded(mention.probabilities[mention.label])}});
  }
}

void spell_label(const TaskRecord& task, const Names& classes, const Answer& answer,
                 bool with_probabilities, Json& json) {
  json["task"] = task.name;
  const auto [verdict, probability] = verdict_of(task, answer);
  json["label"] = verdict;
  json["probability"] = rounded(probability);
  if (task.of_tags) json["tags"] = tags_given(task, answer.probabilities);
  if (!with_probabilities) return;
  for (const int label : chosen_classes(task, classes))
    json["probabilities"][task.classes[label]] = rounded(answer.probabilities[label]);
}

}  // namespace

double rounded(double probability) { return std::round(probability * 1e6) / 1e6; }

void spell_answer(const Predictor& predictor, const Question& question, const Answer& answer,
                  bool with_probabilities, Json& json) {
  if (answer.has_no_text) {
    const bool has_task = answer.task != routed_task;
    json.update({{"task", has_task ? Json(predictor.task(answer.task).name) : Json()},
                 {"label", nullptr},
                 {"probability", nullptr}});
    if (question.tokens) json["tokens"] = Json::array();
  } else if (answer.task == routed_task) {
    json.update({{"task", unknown_domain}, {"label", unknown_domain}, {"probability", nullptr}});
  } else {
    const TaskRecord& task = predictor.task(answer.task);
    spell_label(task, question.classes, answer, with_probabilities, json);
    if (question.tokens) json["tokens"] = answer.tokens;
    if (question.explain && !task.of_tags) spell_explanation(task, answer.explanation, json);
  }
  if (question.aspects) spell_aspects(predictor.aspect_judge(question.task), answer.aspects, json);
  if (!answer.language.empty()) json["language"] = answer.language;
  if (question.aspects && !answer.language.empty() && answer.aspects.empty())
    json["warning"] = "aspects are found only in English";
  if (answer.has_no_aspect) json["warning"] = "the aspect is blank, so the whole text was judged";
  if (answer.has_no_text) json["warning"] = answer.why_no_text;
  if (question.task != routed_task) return;
  json.update({{"nearest", nullptr}, {"similarity", nullptr}});
  if (!answer.nearest_task) return;
  json["nearest"] = predictor.task(*answer.nearest_task).name;
  json["similarity"] = rounded(answer.similarity);
}

}  // namespace kan
