#include <algorithm>

#include "apps/cli/coloured_words.hpp"
#include "apps/cli/inputs.hpp"
#include "apps/cli/to_label.hpp"
#include "model/classes.hpp"
#include "papers/domains/router.hpp"
#include "tables/labels.hpp"

namespace kan::cli {
namespace {

Names columns_for(std::span<const TaskRecord> tasks, const PredictArguments& arguments) {
  Names columns{"task", "label", "probability"};
  for (const TaskRecord& task : tasks) {
    for (const int label :
         arguments.probabilities
             ? chosen_classes(task, tasks.size() == 1 ? arguments.classes : Names())
             : std::vector<int>()) {
      const std::string& name = task.classes[label];
      if (std::ranges::count(columns, "probabilities of " + name) == 0)
        columns.push_back("probabilities of " + name);
    }
  }
  if (arguments.aspects) columns.emplace_back("aspects");
  if (arguments.tokens) columns.emplace_back("tokens");
  if (arguments.explain) columns.insert(columns.end(), {"explanation", "base", "runner_up"});
  return columns;
}

void write_answers(const PredictArguments& arguments, const ReadOptions& reading,
                   const Names& columns, const BatchAnswerer& answerer) {
  if (!arguments.explain || arguments.aspects || arguments.csv || arguments.keep_columns ||
      !arguments.output.empty() || !shows_colours()) {
    answer_records(arguments, reading, columns, answerer);
    return;
  }
  stream_records(arguments.input, reading, answerer, [](std::span<const Json> answers) {
    for (const Json& answer : answers) print(coloured_words(answer));
  });
}

/// What stands under pros is praised, and what stands under cons is blamed, as in `insights`.
void take_sides(const TaskRecord& judge, Stretch pros, Stretch cons, std::span<Mention> mentions) {
  const int positive = positive_class_of(judge.classes);
  for (Mention& mention : mentions) {
    if (positive < 0 || (!pros.holds(mention.place) && !cons.holds(mention.place))) continue;
    mention.label = pros.holds(mention.place) ? positive : 0;
    mention.probabilities[mention.label] = 1;
  }
}

/// Answers each record by the task that it names, if it may, and otherwise as the command line
/// says.
class Dispatcher {
 public:
  /// With a `router`, the question's task is not used. Without a `task`, each record needs its own.
  Dispatcher(const Predictor& predictor, std::optional<Target> task, Router* router,
             const ReadOptions& reading, const PredictArguments& arguments)
      : predictor_(predictor),
        task_(task),
        router_(router),
        arguments_(arguments),
        question_{.task = task.value_or(0),
                  .tokens = arguments.tokens,
                  .explain = arguments.explain,
                  .aspects = arguments.aspects,
                  .about = !reading.aspect_column.empty()} {
    if (task) question_.classes = arguments.classes;
    predictor.require(question_);
    question_.classes = arguments.classes;
    for (const std::string& name : predictor.model().task_names())
      numbers_.emplace(name, numbers_.size());
    if (!arguments.unknown.empty()) {
      unknown_.emplace(arguments.unknown, !names_json(arguments.unknown),
                       Names{"id", "text", "label"}, arguments.input);
    }
  }

  void answer(const RecordBatch& batch, std::span<Json> lines) {
    std::map<Target, std::vector<std::size_t>> by_task;
    for (std::size_t i = 0; i < lines.size(); ++i) by_task[task_of(batch, i)].push_back(i);
    for (const auto& [task, places] : by_task) answer_some(task, places, batch, lines);
    if (unknown_) unknown_->flush();
  }

  void finish() {
    if (unknown_) unknown_->finish();
  }

 private:
  [[nodiscard]] Target task_of(const RecordBatch& batch, std::size_t record) const {
    if (const auto own = numbers_.find(batch.tasks[record]); own != numbers_.end())
      return own->second;
    if (router_ != nullptr) return routed_task;
    if (task_ || batch.lines[record] == 0) return question_.task;
    try {
      return predictor_.task_index(batch.tasks[record]);
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", show_input(arguments_.input), batch.lines[record],
                       error.what());
    }
  }

  void answer_some(Target task, const std::vector<std::size_t>& places, const RecordBatch& batch,
                   std::span<Json> lines) {
    const bool by_domains = router_ != nullptr && task == routed_task;
    Question question = question_;
    question.task = by_domains ? general_task : task;
    Names texts;
    Names about;
    for (const std::size_t place : places) {
      texts.push_back(batch.texts[place]);
      if (question.about) about.push_back(batch.aspects[place]);
    }
    auto answers =
        by_domains ? router_->answer(question, texts) : predictor_.answer(question, texts, about);
    for (std::size_t i = 0; i < answers.size(); ++i) {
      Json& line = lines[places[i]];
      if (question.aspects)
        take_sides(predictor_.aspect_judge(question.task), batch.pros[places[i]],
                   batch.cons[places[i]], answers[i].aspects);
      spell_answer(predictor_, question, answers[i], arguments_.probabilities, line);
      if (by_domains)
        line["domain_probability"] =
            answers[i].has_no_text ? Json() : Json(rounded(answers[i].similarity));
      if (unknown_ && answers[i].task == routed_task && !answers[i].has_no_text)
        unknown_->add({{"id", line["id"]}, {"text", texts[i]}, {"label", ""}});
    }
  }

  const Predictor& predictor_;
  std::optional<Target> task_;
  Router* router_;
  const PredictArguments& arguments_;
  Question question_;
  std::map<std::string, int> numbers_;
  std::optional<AnswerWriter> unknown_;
};

/// Nothing if only the records can say.
std::optional<Target> task_asked(const Predictor& predictor, const ModelArguments& model,
                                 const PredictArguments& predict, const ReadOptions& reading) {
  if (predict.general || predict.route) return predict.general ? general_task : routed_task;
  const bool may_have_fields = predict.input != "-" || reading.format != "auto" ||
                               reading.separator || !reading.text_columns.empty();
  if (model.task.empty() && predict.least_sure == 0 &&
      predictor.model().identity.tasks.size() > 1 && (may_have_fields || !model.domains.empty()))
    return std::nullopt;
  return predictor.task_index(model.task);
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
    const auto opened = api::open(model.file, overrides_from(model.settings));
    const Predictor& predictor = *opened;
    auto reading = predictor.settings().get<ReadOptions>();
    reading.keeps_cells = predict.keep_columns;
    reading.finds_task = model.task.empty() && !predict.general;
    const std::optional<Target> task = task_asked(predictor, model, predict, reading);
    if (task && !predict.aspects && !predict.route && !predict.explain && !predict.tokens)
      choose_aspect_column(predictor.task(*task), predict.input, reading);
    if (task && predict.least_sure > 0) {
      write_least_sure(predictor, *task, reading, predict);
      return;
    }
    std::optional<Router> router;
    // A task that is named needs no routing.
    if (!model.domains.empty() && model.task.empty())
      router.emplace(predictor, open_domains(model.domains, model.settings), model.domains);
    const bool one_task = task && !predict.route;
    Names columns =
        columns_for(one_task ? std::span(&predictor.task(*task), 1) : predictor.tasks(), predict);
    if (router) columns.emplace_back("domain_probability");
    if (predict.route) columns.insert(columns.end(), {"nearest", "similarity"});
    columns.emplace_back("warning");
    Dispatcher dispatcher(predictor, task, router ? &*router : nullptr, reading, predict);
    write_answers(predict, reading, columns, [&](const RecordBatch& batch, std::span<Json> lines) {
      dispatcher.answer(batch, lines);
    });
    dispatcher.finish();
  });
}

}  // namespace kan::cli
