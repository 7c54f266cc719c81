#include "apps/cli/flags.hpp"

namespace kan::cli {
namespace {

CLI::App& add_model_command(CLI::App& app, ModelArguments& model, const char* name,
                            const char* help, unsigned use) {
  CLI::App& command = *app.add_subcommand(name, help);
  add_text(command, "MODEL", model.file, "FILE.h5",
           (use & learns) != 0 ? "The model" : "The model, or starter for the ready one")
      ->required();
  add_text(command, "--task", model.task, "NAME",
           (use & learns) != 0 ? "The new task" : "Which of its tasks")
      ->required((use & learns) != 0);
  add_settings(command, model.settings, use | opens_model);
  return command;
}

void add_classes(CLI::App& command, PredictArguments& own) {
  command
      .add_option("--classes", own.classes, "Choose only among these, such as negative,positive")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes("--domains")
      ->check([](const std::string& name) {
        return name.empty() ? "it is empty; name two classes or more" : "";
      });
}

Command add_learn(CLI::App& app, Arguments& given) {
  CLI::App& command =
      add_model_command(app, given.model, "learn", "Create a model or add a task to it",
                        learns | computes | reads_reviews);
  LearnArguments& own = given.learn;
  add_text(command, "--train", own.train, "FILE", "The task's labelled reviews")->required();
  add_text(command, "--dev", own.dev, "FILE",
           "Reviews to stop and calibrate on, else a ninth of train; analytic needs none");
  add_text(command, "--test", own.test, "FILE", "Reviews to report the final accuracy on");
  add_text(command, "--from", own.from, "MODEL",
           "Start a new model as a copy of that one, such as starter");
  command.add_flag("--relearn", own.relearn, "Replace a task of that name");
  command
      .add_flag("--add", own.add,
                "Add the rows that the task does not have, and correct those with another label")
      ->excludes("--relearn");
  command.add_flag("--private", own.is_private,
                   "The task draws on the others, and none draws on it");
  command.add_flag("--tags", own.tags, "A review may have several labels, as in food;service");
  command.add_flag("--balanced", own.balanced, "Weigh the task's classes equally");
  add_text(command, "--positive", own.positive, "LABEL",
           "Its two classes are sentiment, and this is the positive one");
  command.add_option("--check", own.checks, "Score an earlier task before and after; may repeat")
      ->type_name("TASK=FILE")
      ->allow_extra_args(false);
  command.add_option("--max-drop", own.max_drop, "Refuse the update if a check falls by more")
      ->check(CLI::Range(0.0, 1.0))
      ->capture_default_str();
  command.add_flag("--json", given.model.json, "Print JSON");
  command.footer(R"(The version before is kept as MODEL.previous.h5. Examples:
  kan_dist learn shop.h5 --from starter --task Books --train ten_books.csv
  kan_dist learn shop.h5 --task Books --train march.csv --add
  kan_dist learn words.h5 --task Books --train books.csv --vectors glove.h5
  mpirun -np 4 kan_dist learn shop.h5 --task Toys --train toys.jsonl --check Books=books_test.csv)");
  return [](auto& job, auto& all) { return learn(job, all.model, all.learn); };
}

Command add_predict(CLI::App& app, Arguments& given) {
  CLI::App& command =
      add_model_command(app, given.model, "predict", "Label reviews, one line for each",
                        computes | finds_aspects | reads_reviews);
  PredictArguments& own = given.predict;
  add_answer_flags(command, own);
  add_text(command, "--domains", given.model.domains, "FILE.h5",
           "Without --task, send each review to its domain's task");
  add_text(command, "--unknown", own.unknown, "FILE", "Write the reviews of no known domain there")
      ->excludes("--task");
  command.add_flag("--general", own.general, "Answer negative or positive, without a task")
      ->excludes("--task", "--domains");
  command.add_flag("--route", own.route, "Find each review's task, or say unknown")
      ->excludes("--task", "--domains", "--general");
  command.add_flag("--explain", own.explain,
                   "Add what the answer loses without each word; in colour on a terminal");
  command.add_flag("--aspects", own.aspects,
                   "Add each review's aspects, with their places and labels");
  command
      .add_option("--least-sure", own.least_sure,
                  "Write only the reviews most worth labelling next")
      ->type_name("N")
      ->check(CLI::Range(1, 10'000'000))
      ->excludes("--domains", "--route", "--explain", "--aspects");
  add_classes(command, own);
  command.add_flag("--probabilities", own.probabilities, "Add every class's probability");
  command.add_flag("--tokens", own.tokens, "Add the review's tokens");
  command
      .add_flag("--keep-columns", own.keep_columns,
                "Give the file's own columns, with the answers beside them")
      ->excludes("--least-sure");
  command.footer(R"(Examples:
  echo "It broke in a week." | kan_dist predict starter --explain
  kan_dist predict shop.h5 --task Toys new.csv --least-sure 20 -o to_label.csv
  kan_dist predict shop.h5 --task Toys new.csv --id-column order -o answers.csv
  kan_dist predict shop.h5 --domains domains.h5 mixed.csv --unknown strange.csv)");
  return [](auto& job, auto& all) { return predict(job, all.model, all.predict); };
}

Command add_eval(CLI::App& app, Arguments& given) {
  CLI::App& command =
      add_model_command(app, given.model, "eval", "Score a task on labelled reviews",
                        computes | finds_aspects | reads_reviews);
  add_text(command, "FILE", given.input, "FILE", "Labelled reviews")->required();
  add_text(command, "--domains", given.model.domains, "FILE.h5",
           "Also score them when routed by domain");
  command.add_flag("--general", given.predict.general, "Score the answers that need no task")
      ->excludes("--task", "--domains");
  add_classes(command, given.predict);
  command.add_flag("--json", given.model.json, "Print JSON");
  command.footer("Example:\n  kan_dist eval shop.h5 --task Books books_test.csv");
  return [](auto& job, auto& all) { return eval(job, all.model, all.input, all.predict); };
}

Command add_serve(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("serve", "Answer over HTTP");
  add_text(command, "MODEL", given.model.file, "FILE.h5", "The model, or starter for the ready one")
      ->required();
  add_settings(command, given.model.settings, serves | opens_model | finds_aspects);
  command.footer(R"(It takes up the model and the keys again whenever they change. Examples:
  kan_dist serve starter
  kan_dist serve shop.h5 --host 0.0.0.0 --keys keys.txt
  curl 127.0.0.1:8080/predict -d '{"task": "Toys", "inputs": "It broke in a week."}')");
  return [](auto& job, auto& all) { return serve(job, all.model); };
}

Command add_export(CLI::App& app, Arguments& given) {
  CLI::App& command =
      add_model_command(app, given.model, "export",
                        "Write a model to hand over: with its word vectors, or only its heads", 0);
  add_text(command, "-o,--output", given.output, "FILE.h5", "The file to write")->required();
  command.footer(R"(With --task it holds no other task's name or head. Example:
  kan_dist export shop.h5 --task Books -o books.h5)");
  return [](auto& job, auto& all) { return export_command(job, all.model, all.output); };
}

Command add_inspect(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("inspect", "Explain a model, or how reviews are read");
  add_text(command, "PATH", given.model.file, "FILE|DIR", "A model, vectors, reviews or a folder")
      ->required();
  add_settings(command, given.model.settings, opens_model | reads_reviews);
  command.add_flag("--unlabelled", given.unlabelled, "Read the file as predict would");
  command.add_flag("--texts", given.texts, "Only print each review's text, as a line of JSON");
  command.add_flag("--json", given.model.json, "Print JSON");
  command.footer(R"(Examples:
  kan_dist inspect shop.h5
  kan_dist inspect reviews.csv --text-column title,body --label-column stars)");
  return [](auto& job, auto& all) {
    return all.texts ? list_texts(job, all.model) : inspect(job, all.model, all.unlabelled);
  };
}

CLI::App& add_upkeep_command(CLI::App& app, Arguments& given, const char* name, const char* help) {
  CLI::App& command = *app.add_subcommand(name, help);
  add_text(command, "MODEL", given.model.file, "FILE.h5", "An analytic model")->required();
  return command;
}

Command add_refresh(CLI::App& app, Arguments& given) {
  CLI::App& command =
      add_upkeep_command(app, given, "refresh", "Let older tasks gain from newer ones");
  command.add_option("--task", given.tasks, "Only this one; may repeat")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->check([](const std::string& name) {
        return name.empty() ? "it is empty; name a task or leave it out" : "";
      });
  add_settings(command, given.model.settings, computes | encodes);
  command.add_flag("--json", given.model.json, "Print JSON");
  command.footer(
      "It needs no reviews, and leaves pinned tasks alone. Example:\n  kan_dist refresh shop.h5");
  return [](auto& job, auto& all) { return refresh(job, all.model, all.tasks); };
}

Command add_pin(CLI::App& app, Arguments& given) {
  CLI::App& command = add_upkeep_command(app, given, "pin", "Hold a task's answers still");
  add_text(command, "--task", given.model.task, "NAME", "Which of its tasks")->required();
  command.add_flag("--undo", given.undo, "Let them change again");
  command.footer("Example:\n  kan_dist pin shop.h5 --task Books");
  return [](auto& job, auto& all) { return pin(job, all.model, all.undo); };
}

Command add_forget(CLI::App& app, Arguments& given) {
  CLI::App& command = add_upkeep_command(
      app, given, "forget", "Remove a task or single reviews, and all their influence");
  add_text(command, "--task", given.model.task, "NAME", "Which of its tasks")->required();
  add_text(command, "--rows", given.input, "FILE",
           "Erase only these reviews from it; they need no labels");
  add_settings(command, given.model.settings, computes | encodes | reads_reviews);
  command.add_flag("--json", given.model.json, "Print JSON");
  command.footer(
      R"(It refreshes the other tasks and deletes MODEL.previous.h5, so it cannot be undone. Examples:
  kan_dist forget shop.h5 --task Books
  kan_dist forget shop.h5 --task Books --rows withdrawn.csv)");
  return [](auto& job, auto& all) {
    return all.input.empty() ? forget(job, all.model) : forget_rows(job, all.model, all.input);
  };
}

Command add_merge(CLI::App& app, Arguments& given) {
  CLI::App& command =
      add_upkeep_command(app, given, "merge", "Pool a model's sentiment tasks into a model of one");
  add_text(command, "--name", given.model.task, "NAME", "Of the new model's one task")->required();
  add_text(command, "-o,--output", given.output, "FILE.h5", "The file to write")->required();
  command.footer(R"(No part of a pool can be forgotten later. Example:
  kan_dist merge shop.h5 --name reviews -o base.h5)");
  return [](auto& job, auto& all) { return merge(job, all.model, all.output); };
}

Command add_starter(CLI::App& app, Arguments& given) {
  CLI::App& command =
      *app.add_subcommand("starter", "Fit a ready model of three classes to many domains");
  add_text(command, "MODEL", given.model.file, "FILE.h5", "The file to write")->required();
  add_text(command, "--pool", given.starter.pool, "MODEL",
           "Build on the tasks of sentiment of that model");
  command
      .add_option("--weight", given.starter.weights,
                  "Weigh a domain or a class; else 1, and neutral 0.6. It may repeat")
      ->type_name("NAME=W")
      ->allow_extra_args(false);
  add_settings(command, given.model.settings, reads_folder | encodes | computes | reads_reviews);
  command.footer(
      R"(Each file of the folder is a domain, labelled negative, neutral or positive. Example:
  kan_dist starter ready.h5 --data domains --encoder intfloat/e5-small-v2)");
  return [](auto& job, auto& all) { return make_starter(job, all.model, all.starter); };
}

Command add_encode(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("encode", "Print each review's token ids and vector");
  add_text(command, "FILE", given.predict.input, "FILE",
           "Reviews; without it, lines of standard input");
  add_text(command, "-o,--output", given.predict.output, "FILE", "Write there instead");
  add_settings(command, given.model.settings, encodes | computes | reads_reviews);
  command.add_flag("--json", given.model.json, "Write JSON Lines instead of CSV");
  command.footer("Example:\n  kan_dist encode --encoder intfloat/e5-small-v2 reviews.csv --json");
  return [](auto& job, auto& all) { return encode(job, all.model, all.predict); };
}

}  // namespace

void add_model_commands(CLI::App& app, Arguments& given, Commands& commands) {
  add_all(app,
          {add_learn, add_predict, add_eval, add_serve, add_refresh, add_pin, add_forget, add_merge,
           add_export, add_inspect, add_starter, add_encode},
          given, commands);
}

}  // namespace kan::cli
