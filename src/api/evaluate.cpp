#include "api/evaluate.hpp"
#include <algorithm>
#include <cmath>
#include <map>
#include "base/log.hpp"
#include "base/mean.hpp"
#include "model/calibration.hpp"
#include "model/classes.hpp"
#include "model/scores.hpp"
#include "tables/labels.hpp"
#include "tables/tags.hpp"

namespace kan::api {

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
    if (routed[i].task == routed_task) continue;
    const std::string& answer = tasks[std::get<int>(routed[i].task)].classes[routed[i].label];
    right.push_back(meaning_of(answer) == meaning_of(tasks[index].classes[labels[i]]) ? 1 : 0);
    right_if_told.push_back(told[i] == labels[i] ? 1 : 0);
  }
  return {{"accepted", right.size()},
          {"to_own_task", std::ranges::count(routed, Target(index), &Answer::task)},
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

Json evaluate_tags(const Predictor& predictor, Target target, const ReviewFile& file) {
  const TaskRecord& task = predictor.task(target);
  Names texts;
  for (const Review& review : file.reviews) texts.push_back(review.text);
  const std::vector<Answer> answers = predictor.answer({target}, texts);
  struct Hits {
    double wanted = 0, given = 0, right = 0;
    [[nodiscard]] double f1() const { return 2 * right / std::max(1.0, wanted + given); }
  } all;
  std::map<LabelMeaning, Hits> by_tag;
  double all_right = 0;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const Names wanted = tags_in(file.reviews[i].label);
    const Names given = tags_given(task, answers[i].probabilities);
    for (const std::string& tag : wanted) {
      if (std::ranges::count(task.classes, meaning_of(tag), meaning_of) == 0) {
        throw InputError(
            "{}:{}: the tag {} is none of the task's; correct it, or give `data.label_map`",
            show(file.path), file.reviews[i].line, quote(tag));
      }
      ++by_tag[meaning_of(tag)].wanted;
    }
    for (const std::string& tag : given) {
      ++by_tag[meaning_of(tag)].given;
      by_tag[meaning_of(tag)].right +=
          static_cast<double>(std::ranges::count(wanted, meaning_of(tag), meaning_of));
    }
    all_right += std::ranges::equal(wanted, given, {}, meaning_of, meaning_of) ? 1 : 0;
  }
  Json tags = Json::array();
  std::vector<double> scores;
  for (const std::string& tag : task.classes) {
    const Hits& own = by_tag[meaning_of(tag)];
    all = {all.wanted + own.wanted, all.given + own.given, all.right + own.right};
    if (own.wanted + own.given > 0) scores.push_back(own.f1());
    tags.push_back({{"label", tag},
                    {"examples", std::llround(own.wanted)},
                    {"precision", own.right / std::max(1.0, own.given)},
                    {"recall", own.right / std::max(1.0, own.wanted)},
                    {"f1", own.f1()}});
  }
  return {{"format", 1},
          {"task", task.name},
          {"examples", answers.size()},
          {"skipped", total_of(file.reading.skipped)},
          {"accuracy", all_right / static_cast<double>(answers.size())},
          {"micro_f1", all.f1()},
          {"macro_f1", scores.empty() ? 0 : mean(scores)},
          {"classes", tags}};
}

/// Without the reviews of other classes, which `file` then lists as skipped.
LabelledTexts take_chosen(const Labels& labels, const std::vector<int>& chosen, ReviewFile& file) {
  std::erase_if(file.reviews, [&](const Review& review) {
    const std::optional<int> label = labels.classify(file.path, review);
    const bool is_other = label && std::ranges::count(chosen, *label) == 0;
    if (is_other) file.reading.skipped["a class that is not chosen from"].add(review.line);
    return is_other;
  });
  if (file.reviews.empty())
    throw InputError("{} has no review of the classes that are chosen from; give other `classes`",
                     show(file.path));
  return labels.take_from(file);
}

}  // namespace

Json evaluate(const Predictor& predictor, Target target, Names classes, ReviewFile file,
              Router* router) {
  const TaskRecord& task = predictor.task(target);
  skip_unjudged(
      file, [&](std::string_view text) { return predictor.obstacle_in(target, text) != nullptr; });
  if (task.of_tags) {
    predictor.require({.task = target, .classes = classes});
    for (const std::string& remark : remarks_on(file)) log::warn("{}", remark);
    return evaluate_tags(predictor, target, file);
  }
  const Labels known(
      task.classes,
      target == general_task || predictor.model().latest_update(std::get<int>(target)).stars, file);
  // Three stars are as often mixed as neutral, and other tasks are not scored on them either.
  const auto is_neutral = [&](const Review& review) {
    return !is_star(meaning_of(review.label)) && known.classify(file.path, review) == 1;
  };
  if (task.is_ready && classes.empty() && std::ranges::none_of(file.reviews, is_neutral)) {
    log::info("{}", worded("no review is labelled neutral, so the answers are those of `classes` "
                           "negative,positive"));
    classes = {"negative", "positive"};
  }
  const std::vector<int> chosen = chosen_classes(task, classes);
  const auto [texts, labels, aspects] = take_chosen(known, chosen, file);
  for (const std::string& remark : remarks_on(file)) log::warn("{}", remark);

  const std::vector<Answer> answers = predictor.answer(
      {.task = target, .about = file.of_aspects, .classes = classes}, texts, aspects);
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
  for (const int label : chosen) {
    json["classes"].push_back({{"label", task.classes[label]},
                               {"examples", confusion.actual(label)},
                               {"precision", confusion.precision(label)},
                               {"recall", confusion.recall(label)},
                               {"f1", confusion.f1(label)}});
  }
  if (const auto error = mean_error_in_stars(task.classes, given, labels))
    json["mean_error_in_stars"] = *error;
  for (const int label : chosen) {
    Json& row = json["confusion"].emplace_back();
    for (const int answer : chosen) row.push_back(confusion.counts()[label][answer]);
  }
  if (router != nullptr) {
    json["routing"] = measure_routing(predictor.tasks(), std::get<int>(target),
                                      router->answer({}, texts), given, labels);
  }
  return json;
}

}  // namespace kan::api
