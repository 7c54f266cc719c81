#include "apps/server/routes.hpp"

#include "api/answers.hpp"
#include "apps/server/refusal.hpp"

namespace kan::server {
namespace {

/// Another client's task is as unknown as one that does not exist.
int task_named(const Caller& caller, const std::optional<std::string>& name) {
  std::vector<int> found;
  for (int index = 0; const TaskRecord& task : caller.predictor.model().identity.tasks) {
    if ((!name || *name == task.name) && caller.access.opens(task.name)) found.push_back(index);
    ++index;
  }
  if (found.size() == 1) return found[0];
  if (!name) throw Refusal(422, "give task, general or route; /info lists the tasks");
  throw Refusal(404, "there is no task {}; /info lists them", quote(*name));
}

bool can_answer(const Predictor& predictor, const Question& question) {
  try {
    predictor.require(question);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

Question with_aspects_and_classes(const Predictor& predictor, const Body& body, Question question) {
  question.about = body.about.has_value();
  if (!can_answer(predictor, question))
    throw Refusal(
        422,
        "about needs a model of the method analytic, and goes without route, explain and tokens");
  question.aspects = body.aspects;
  if (!can_answer(predictor, question)) throw Refusal(422, "this model has no heads for aspects");
  question.classes = body.classes;
  if (!can_answer(predictor, question))
    throw Refusal(
        422,
        "classes must be two or more of the task's, which /info lists, and goes without route");
  return question;
}

Question question_of(const Caller& caller, const Body& body) {
  const bool general = body.general;
  const bool route = body.route;
  if (std::ranges::count(std::array{general, route, body.task.has_value()}, true) > 1)
    throw Refusal(422, "give only one of task, general and route");
  Question question{general ? general_task : routed_task, body.tokens, body.explain};
  if (!general && !route) question.task = task_named(caller, body.task);
  if (route && !caller.access.all) {
    for (const TaskRecord& task : caller.predictor.model().identity.tasks)
      question.among.push_back(caller.access.opens(task.name));
  }
  if (can_answer(caller.predictor, question))
    return with_aspects_and_classes(caller.predictor, body, question);
  if (!caller.predictor.family().keeps_statistics)
    throw Refusal(422, "general, route and explain need a model of the method analytic");
  throw Refusal(422, "this model holds too little for {}; give task",
                general ? "general" : "route");
}

}  // namespace

std::string predict(const Caller& caller, Body body, Batcher& batcher,
                    const Batcher::Client& client) {
  const Question question = question_of(caller, body);
  std::string lines;
  for (std::size_t id = 0; const Answer& answer : batcher.answer(
                               client, caller.predictor, question, std::move(body.inputs),
                               std::move(body.about).value_or(Names()))) {
    Json line{{"id", ++id}};
    spell_answer(caller.predictor, question, answer, body.probabilities, line);
    lines += to_line(line);
    lines.back() = ',';
  }
  if (!lines.empty()) lines.pop_back();
  return "[" + lines + "]\n";
}

Json info(const Caller& caller, const ServerOptions& options) {
  const RunIdentity& identity = caller.predictor.model().identity;
  Json json{{"version", KAN_VERSION},
            {"method", identity.id.method},
            {"tasks", Json::array()},
            {"general", can_answer(caller.predictor, {general_task})},
            {"route", can_answer(caller.predictor, {routed_task})},
            {"explain", can_answer(caller.predictor, {.explain = true})},
            {"aspects", can_answer(caller.predictor, {.aspects = true})},
            {"max_body_bytes", options.max_body_bytes},
            {"max_text_bytes", options.max_text_bytes},
            {"max_inputs", most_inputs(options)},
            {"max_waiting", options.max_waiting}};
  for (const TaskRecord& task : caller.predictor.tasks()) {
    if (caller.access.opens(task.name))
      json["tasks"].push_back({{"name", task.name}, {"classes", task.classes}});
  }
  return json;
}

}  // namespace kan::server
