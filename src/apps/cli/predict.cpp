#include <algorithm>

#include "analysis/domains/router.hpp"
#include "apps/cli/coloured_words.hpp"
#include "apps/cli/inputs.hpp"
#include "apps/cli/to_label.hpp"

namespace kan::cli {
namespace {

Names columns_for(std::span<const TaskRecord> tasks, const PredictArguments& arguments) {
  Names columns{"task", "label", "probability"};
  for (const TaskRecord& task : tasks) {
    for (const std::string& name : arguments.probabilities ? task.classes : Names()) {
      if (std::ranges::count(columns, "probabilities of " + name) == 0)
        columns.push_back("probabilities of " + name);
    }
  }
  if (arguments.tokens) columns.emplace_back("tokens");
  if (arguments.explain) columns.insert(columns.end(), {"explanation", "base", "runner_up"});
  return columns;
}

void write_answers(const PredictArguments& arguments, const ReadOptions& reading,
                   const Names& columns, const BatchAnswerer& answerer) {
  if (!arguments.explain || arguments.csv || !arguments.output.empty() || !shows_colours()) {
    answer_records(arguments, reading, columns, answerer);
    return;
  }
  stream_records(arguments.input, reading, answerer, [](std::span<const Json> answers) {
    for (const Json& answer : answers) print(coloured_words(answer));
  });
}

void predict_one_task(const Predictor& predictor, int task, const ReadOptions& reading,
                      const PredictArguments& arguments) {
  const Question question{task, arguments.tokens, arguments.explain};
  predictor.require(question);
  if (arguments.least_sure > 0) {
    write_least_sure(predictor, task, reading, arguments);
    return;
  }
  write_answers(arguments, reading, columns_for({&predictor.task(task), 1}, arguments),
                [&](std::span<const std::string> texts, std::span<Json> lines) {
                  const auto answers = predictor.answer(question, texts);
                  for (std::size_t i = 0; i < answers.size(); ++i)
                    spell_answer(predictor, question, answers[i], arguments.probabilities,
                                 lines[i]);
                });
}

/// By a domain model if there is a `router`, and otherwise by the model's own sums.
void predict_routed(const Predictor& predictor, Router* router, const ReadOptions& reading,
                    const PredictArguments& arguments) {
  const Question question{router != nullptr ? 0 : routed_task, arguments.tokens, arguments.explain};
  predictor.require(question);
  std::optional<AnswerWriter> unknown;
  if (!arguments.unknown.empty()) {
    const bool csv = !arguments.unknown.ends_with(".jsonl");
    unknown.emplace(arguments.unknown, csv, Names{"id", "text", "label"}, arguments.input);
  }
  const auto answer = [&](std::span<const std::string> texts, std::span<Json> lines) {
    const auto answers =
        router != nullptr ? router->answer(question, texts) : predictor.answer(question, texts);
    for (std::size_t i = 0; i < answers.size(); ++i) {
      spell_answer(predictor, question, answers[i], arguments.probabilities, lines[i]);
      if (router != nullptr) lines[i]["domain_probability"] = rounded(answers[i].similarity);
      if (unknown && answers[i].task == unknown_task && !texts[i].empty())
        unknown->add({{"id", lines[i]["id"]}, {"text", texts[i]}, {"label", ""}});
    }
    if (unknown) unknown->flush();
  };
  Names columns = columns_for(predictor.model().identity.tasks, arguments);
  std::ranges::copy(
      router != nullptr ? Names{"domain_probability"} : Names{"nearest", "similarity"},
      std::back_inserter(columns));
  write_answers(arguments, reading, columns, answer);
  if (unknown) unknown->finish();
}

void require_place_for_unknown(const ModelArguments& model, const PredictArguments& arguments) {
  if (model.domains.empty() && !arguments.route)
    throw InputError("--unknown requires --domains or --route");
  if (!arguments.output.empty() && weakly_canonical(absolute(Path(arguments.unknown))) ==
                                       weakly_canonical(absolute(Path(arguments.output))))
    throw InputError("-o and --unknown name the same file; change one");
  require_unlabelled(arguments.unknown, "--unknown");
}

}  // namespace

int predict(const Job& job, const ModelArguments& model, const PredictArguments& predict) {
  return alone(job, [&] {
    if (!predict.unknown.empty()) require_place_for_unknown(model, predict);
    const OpenModel opened(model.file, model.settings);
    const Predictor& predictor = *opened.predictor;
    const auto reading = opened.settings.get<ReadOptions>();
    // A task that is named needs no routing.
    if (!model.domains.empty() && model.task.empty()) {
      Router router(predictor, open_domains(model.domains, model.settings), model.domains);
      predict_routed(predictor, &router, reading, predict);
    } else if (predict.route) {
      predict_routed(predictor, nullptr, reading, predict);
    } else {
      predict_one_task(predictor, predict.general ? general_task : predictor.task_index(model.task),
                       reading, predict);
    }
  });
}

int domains_predict(const Job& job, const ModelArguments& model, const PredictArguments& predict) {
  return alone(job, [&] {
    DomainModel domains = open_domains(model.file, model.settings);
    const auto answer = [&](std::span<const std::string> texts, std::span<Json> lines) {
      const std::vector<Verdict> verdicts = domains.recognise(texts);
      for (std::size_t i = 0; i < verdicts.size(); ++i) {
        const std::string_view nearest = domains.names()[verdicts[i].domain];
        lines[i].update({{"domain", verdicts[i].accepted ? nearest : unknown_domain},
                         {"nearest", nearest},
                         {"probability", rounded(verdicts[i].probability)}});
      }
    };
    answer_records(predict, layer(domain_settings(), model.settings).get<ReadOptions>(),
                   {"domain", "nearest", "probability"}, answer);
  });
}

}  // namespace kan::cli
