#include "apps/server/api.hpp"

#include <fmt/ranges.h>

#include "apps/records/answers.hpp"
#include "apps/server/refusal.hpp"

namespace kan::server {
namespace {

/// Its keys are sorted, so a body with very many is still quick to read.
using Body = nlohmann::json;

Body parse(std::string_view text) {
  static const Names fields{"inputs",        "task",   "general", "route", "explain",
                            "probabilities", "tokens", "aspects", "about"};
  Body body;
  try {
    body = Body::parse(text);
  } catch (const Body::parse_error& error) {
    throw Refusal(400, "the body is not JSON in UTF-8, from byte {} on", error.byte);
  } catch (const Body::out_of_range&) {
    throw Refusal(400, "the body holds a number that is too large");
  }
  if (!body.is_object())
    throw Refusal(422, R"(send an object, such as {{"task": "Toys", "inputs": "It broke."}})");
  for (const auto& [field, value] : body.items()) {
    if (std::ranges::count(fields, field) == 0)
      throw Refusal(422, "there is no field {}; they are {}", quote(field),
                    fmt::join(fields, ", "));
  }
  return body;
}

bool flag(Body& body, const char* field) {
  const Body& value = body[field];
  if (!value.is_null() && !value.is_boolean())
    throw Refusal(422, "{} must be true or false", field);
  return value == true;
}

Names texts_of(Body inputs, int most, const char* field = "inputs") {
  if (inputs.is_string()) return {std::move(inputs.get_ref<std::string&>())};
  if (!inputs.is_array() || !std::ranges::all_of(inputs, &Body::is_string))
    throw Refusal(422, "{} must be a text or a list of texts", field);
  if (std::ssize(inputs) > most)
    throw Refusal(413, "{} inputs are too many; send at most {} at once", inputs.size(), most);
  return inputs.get<Names>();
}

/// Another client's task is as unknown as one that does not exist.
int task_named(const Caller& caller, const Body& name) {
  if (!name.is_null() && !name.is_string()) throw Refusal(422, "task must be a text");
  std::vector<int> found;
  for (int index = 0; const TaskRecord& task : caller.predictor.model().identity.tasks) {
    if ((name.is_null() || name.get_ref<const std::string&>() == task.name) &&
        caller.access.opens(task.name))
      found.push_back(index);
    ++index;
  }
  if (found.size() == 1) return found[0];
  if (name.is_null()) throw Refusal(422, "give task, general or route; /info lists the tasks");
  throw Refusal(404, "there is no task {}; /info lists them", quote(name.get<std::string>()));
}

bool can_answer(const Predictor& predictor, const Question& question) {
  try {
    predictor.require(question);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

Question about_aspects(const Predictor& predictor, Body& body, Question question) {
  question.about = !body["about"].is_null();
  if (!can_answer(predictor, question))
    throw Refusal(
        422,
        "about needs a model of the method analytic, and goes without route, explain and tokens");
  question.aspects = flag(body, "aspects");
  if (!can_answer(predictor, question)) throw Refusal(422, "this model has no heads for aspects");
  return question;
}

Question question_of(const Caller& caller, Body& body) {
  const bool general = flag(body, "general");
  const bool route = flag(body, "route");
  if (std::ranges::count(std::array{general, route, !body["task"].is_null()}, true) > 1)
    throw Refusal(422, "give only one of task, general and route");
  Question question{general ? general_task : routed_task, flag(body, "tokens"),
                    flag(body, "explain")};
  if (!general && !route) question.task = task_named(caller, body["task"]);
  if (route && !caller.access.all) {
    for (const TaskRecord& task : caller.predictor.model().identity.tasks)
      question.among.push_back(caller.access.opens(task.name));
  }
  if (can_answer(caller.predictor, question))
    return about_aspects(caller.predictor, body, question);
  if (!caller.predictor.model().identity.is_analytic())
    throw Refusal(422, "general, route and explain need a model of the method analytic");
  throw Refusal(422, "this model holds too little for {}; give task",
                general ? "general" : "route");
}

int most_inputs(const ServerOptions& options) {
  return std::min(options.max_inputs, options.max_waiting);
}

}  // namespace

Json predict(const Caller& caller, std::string_view body, const ServerOptions& options,
             Batcher& batcher) {
  Body fields = parse(body);
  Names texts = texts_of(std::move(fields["inputs"]), most_inputs(options));
  const bool probabilities = flag(fields, "probabilities");
  const Question question = question_of(caller, fields);
  Names about;
  if (question.about) about = texts_of(fields["about"], most_inputs(options), "about");
  if (fields["about"].is_string()) about.resize(texts.size(), fields["about"].get<std::string>());
  if (question.about && about.size() != texts.size())
    throw Refusal(422, "about must be one text, or one for each input");
  Json lines = Json::array();
  for (const Answer& answer :
       batcher.answer(caller.predictor, question, std::move(texts), std::move(about))) {
    Json line{{"id", lines.size() + 1}};
    spell_answer(caller.predictor, question, answer, probabilities, line);
    lines.push_back(std::move(line));
  }
  return lines;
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
            {"max_inputs", most_inputs(options)},
            {"max_waiting", options.max_waiting}};
  for (const TaskRecord& task : identity.tasks) {
    if (caller.access.opens(task.name))
      json["tasks"].push_back({{"name", task.name}, {"classes", task.classes}});
  }
  return json;
}

}  // namespace kan::server
