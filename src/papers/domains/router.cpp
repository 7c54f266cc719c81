#include "papers/domains/router.hpp"

#include <algorithm>
#include <map>

#include "base/log.hpp"
#include "text/no_answer.hpp"

namespace kan {

Router::Router(const Predictor& predictor, DomainModel model, const Path& domains)
    : predictor_(predictor), domains_(std::move(model)) {
  const Names tasks = predictor.model().task_names();
  for (const std::string& name : domains_.names()) {
    const auto task = std::ranges::find(tasks, name);
    tasks_.emplace_back();
    if (task != tasks.end()) tasks_.back() = static_cast<int>(task - tasks.begin());
  }
  if (std::ranges::none_of(tasks_, [](const auto& task) { return task.has_value(); })) {
    throw InputError("no domain of {} is named like a task of the model; see kan_dist inspect",
                     show(domains));
  }
  for (std::size_t domain = 0; domain < tasks_.size(); ++domain) {
    if (tasks_[domain]) continue;
    log::warn("the model has no task {}, so that domain's reviews are unknown",
              quote(domains_.names()[domain]));
  }
  for (const std::string& task : tasks) {
    if (std::ranges::count(domains_.names(), task) > 0) continue;
    log::warn("{} has no domain {}, so no review reaches that task; see domains add", show(domains),
              quote(task));
  }
}

std::vector<Answer> Router::answer(Question question, std::span<const std::string> texts) {
  std::vector<Answer> routed;
  std::map<int, std::vector<std::size_t>> by_task;
  for (const Verdict& verdict : domains_.recognise(texts)) {
    const bool has_no_text = is_no_answer(texts[routed.size()]);
    const std::optional<int> task = verdict.accepted ? tasks_[verdict.domain] : std::nullopt;
    if (task && !has_no_text) by_task[*task].push_back(routed.size());
    routed.push_back(
        {.task = routed_task, .similarity = verdict.probability, .has_no_text = has_no_text});
  }
  for (const auto& [task, places] : by_task) {
    Names own(places.size());
    std::ranges::transform(places, own.begin(), [&](std::size_t place) { return texts[place]; });
    question.task = task;
    std::vector<Answer> answers = predictor_.answer(question, own);
    for (std::size_t i = 0; i < places.size(); ++i) {
      answers[i].similarity = routed[places[i]].similarity;
      routed[places[i]] = std::move(answers[i]);
    }
  }
  return routed;
}

}  // namespace kan
