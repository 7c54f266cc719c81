#include "apps/cli/command_line.hpp"

#include <algorithm>

#include "apps/cli/flags.hpp"
#include "base/settings.hpp"

namespace kan::cli {
namespace {

Command add_train(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("train", "Train or resume an experiment (the default)");
  add_settings(command, given.model.settings, trains | reads_reviews);
  command.add_flag("--dry-run", given.dry_run, "Check the data, print the plan and all settings");
  command.footer(R"(Without --config, ./kan.toml is used if it exists. Examples:
  mpirun -np 8 kan_dist
  mpirun -np 8 kan_dist --config configs/paper.toml --data amazon24 --vectors glove.h5
  mpirun -np 8 kan_dist --data amazon24 --methods analytic
  kan_dist --data reviews --vectors glove.h5 --sequences 1 --set train.patience=3)");
  return [](auto& job, auto& all) { return train(job, all.model.settings, all.dry_run); };
}

Command add_adapt(CLI::App& app, Arguments& given) {
  CLI::App& command =
      *app.add_subcommand("adapt", "Fine-tune an encoder once, on reviews that may be kept");
  CLI::Option* train = add_text(command, "--train", given.learn.train, "FILE", "Labelled reviews");
  add_text(command, "--dev", given.learn.dev, "FILE",
           "Reviews to choose the epoch on; else a ninth of those")
      ->needs(train);
  add_text(command, "-o,--output", given.output, "DIR", "The Hugging Face folder to write")
      ->required();
  add_settings(command, given.model.settings, adapts | encodes | computes | reads_reviews);
  train->excludes("--data");
  command.add_flag("--dry-run", given.dry_run, "Check the data, and print all settings");
  command.add_flag("--json", given.model.json, "Print JSON");
  command.footer(R"(What it learns from cannot be forgotten. The same command resumes. Examples:
  kan_dist adapt --train own_reviews.csv -o encoder
  mpirun -np 8 kan_dist adapt --encoder intfloat/e5-base-v2 --data amazon24 -o encoder)");
  return [](auto& job, auto& all) {
    return adapt_command(job, all.model, all.learn, all.output, all.dry_run);
  };
}

Command add_embed(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("embed", "Convert word vectors from text to HDF5");
  add_text(command, "VECTORS", given.input, "FILE",
           "GloVe, word2vec or fastText text; plain, gzip or zip")
      ->required();
  add_text(command, "-o,--output", given.output, "FILE.h5", "The file to write")->required();
  command.footer("Example:\n  kan_dist embed glove.840B.300d.zip -o glove.h5");
  return [](auto& job, auto& all) { return embed(job, all.input, all.output); };
}

Command add_status(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("status", "Show each run's task, phase and time left");
  command.add_option("OUT_DIR", given.folders, "Output folders")->required();
  command.add_flag("--json", given.model.json, "One line of JSON for each folder");
  command.footer("Example:\n  kan_dist status runs/experiment");
  return [](auto& job, auto& all) { return status(job, all.folders, all.model.json); };
}

Command add_report(CLI::App& app, Arguments& given) {
  CLI::App& command =
      *app.add_subcommand("report", "Give the paper's tables for one or more folders");
  command.add_option("OUT_DIR", given.folders, "Output folders")->required();
  command.add_option("-o,--out", given.output, "Where the files go; else the first folder")
      ->type_name("DIR");
  command.footer(R"(It also writes report.html, and the tables as CSV and LaTeX. Examples:
  kan_dist report runs/experiment
  kan_dist report runs/array/sequence-* -o runs/array)");
  return [](auto& job, auto& all) { return report(job, all.folders, all.output); };
}

Command add_bench(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("bench", "Time whole training steps and evaluation");
  add_settings(command, given.model.settings, benchmarks | reads_reviews);
  command.add_option("--steps", given.bench.steps, "Batches to time in each phase")
      ->check(CLI::Range(1, 100'000));
  command.add_flag("--adapt", given.bench.adapt, "Time the steps of adapting an encoder instead");
  command.add_option("--export-batches", given.bench.batches_file, "Save the batches, for a peer")
      ->type_name("FILE.json");
  command.add_flag("--json", given.bench.json, "Print JSON");
  command.footer(R"(Examples:
  kan_dist bench --data amazon24 --vectors glove.h5 --threads 2
  kan_dist bench --data amazon24 --encoder intfloat/e5-base-v2
  mpirun -np 2 kan_dist bench --json)");
  return [](auto& job, auto& all) { return bench(job, all.model.settings, all.bench); };
}

Commands add_commands(CLI::App& app, Arguments& given) {
  Commands commands;
  add_all(app, {add_train}, given, commands);
  add_model_commands(app, given, commands);
  add_all(app, {add_adapt, add_embed, add_status, add_report, add_bench}, given, commands);
  add_analysis_commands(app, given, commands);
  return commands;
}

/// The commands under their headings, with the everyday ones first.
std::string list_of_commands(const CLI::App& app) {
  const std::vector<std::pair<const char*, Names>> groups{
      {"Everyday commands", {"predict", "insights", "learn", "serve", "train"}},
      {"Looking after a model", {"eval", "inspect", "refresh", "pin", "forget", "merge", "export"}},
      {"Encoders and word vectors", {"adapt", "starter", "encode", "embed"}},
      {"Experiments", {"status", "report", "bench"}},
      {"Other published systems", {"topics", "domains", "aspects"}}};
  std::string text = app.get_description() + "\n\nUsage: kan_dist [--help] [--version] COMMAND\n";
  for (const auto& [heading, names] : groups) {
    text += fmt::format("\n{}:\n", heading);
    for (const std::string& name : names)
      text += fmt::format("  {:10}{}\n", name, app.get_subcommand(name)->get_description());
  }
  return text + "\nkan_dist COMMAND --help gives a command's flags and examples.\n";
}

/// The arguments in CLI11's order, last first, with "train" put in where no command is named.
Names with_command(const CLI::App& app, std::span<char*> arguments) {
  Names words(arguments.begin() + 1, arguments.end());
  Names commands;
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
  if (words.empty() || words[0].starts_with('-')) {
    const bool general =
        !words.empty() && (words[0] == "-h" || words[0] == "--help" || words[0] == "--version");
    if (!general) words.insert(words.begin(), "train");
  } else if (std::ranges::count(commands, words[0]) == 0) {
    throw InputError("unknown command {}; did you mean '{}'? kan_dist --help lists them",
                     quote(words[0]), nearest(words[0], commands));
  }
  std::ranges::reverse(words);
  return words;
}

/// Newer releases of CLI11 would reflow the examples.
void keep_footer_lines(auto& formatter) {
  if constexpr (requires { formatter.enable_footer_formatting(false); }) {
    formatter.enable_footer_formatting(false);
  }
}

std::function<int(const Job&)> say(std::string text) {
  return [text = std::move(text)](const Job& job) {
    if (job.world().leads()) print(text);
    return 0;
  };
}

}  // namespace

CLI::Option* add_text(CLI::App& command, const char* flag, std::string& value, const char* kind,
                      const char* help) {
  return command.add_option(flag, value, help)->type_name(kind)->check([](const std::string& text) {
    return text.empty() ? "it is empty; give it a value or leave it out" : "";
  });
}

void add_settings(CLI::App& command, SettingArguments& settings, unsigned use) {
  command.add_option("--config", settings.configs, "TOML settings; a later file wins")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command.add_option("--set", settings.assignments, "One setting; train --dry-run lists them all")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  for (const FlagSpec& spec : setting_flags) {
    if ((spec.uses & use) == 0) continue;
    const auto note = [&settings, spec](const std::string& value) {
      settings.flags.push_back({spec.flag, spec.key, value});
    };
    CLI::Option* option =
        *spec.value == '\0' ? command.add_flag_callback(
                                  spec.flag, [note] { note("true"); }, spec.help)
                            : command.add_option_function<std::string>(spec.flag, note, spec.help)
                                  ->type_name(spec.value)
                                  ->take_last();
    if (spec.uses == reads_folder) option->required();
    if (spec.uses == reads_reviews)
      option->group("Reading reviews (each is worked out if left out)");
  }
}

void add_answer_flags(CLI::App& command, PredictArguments& own) {
  add_text(command, "FILE", own.input, "FILE", "Reviews; without it, lines of standard input");
  add_text(command, "-o,--output", own.output, "FILE",
           "Write there instead; as its name says, such as .csv or .xlsx");
  command.add_flag("--csv", own.csv, "Write CSV instead of JSON Lines");
}

void add_all(CLI::App& app, std::initializer_list<Command (*)(CLI::App&, Arguments&)> adders,
             Arguments& given, Commands& commands) {
  app.require_subcommand(1);
  for (const auto add : adders) {
    const Command run = add(app, given);
    commands[app.get_subcommands({}).back()] = run;
  }
}

std::string flag_for(std::string_view name) {
  const auto spec = std::ranges::find(setting_flags, name, &FlagSpec::key);
  if (spec != setting_flags.end()) return spec->flag;
  if (name == "output") return "-o";
  std::string flag = fmt::format("--{}", name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::function<int(const Job&)> parse_command_line(std::span<char*> arguments) {
  CLI::App app("Lifelong sentiment analysis with KAN.", "kan_dist");
  app.set_version_flag("--version", "kan_dist " KAN_VERSION);
  keep_footer_lines(*app.get_formatter());
  Arguments given;
  const Commands commands = add_commands(app, given);

  Names words = with_command(app, arguments);
  const std::string command = words.back();
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return say(app.get_subcommands().empty() ? list_of_commands(app) : app.help());
  } catch (const CLI::CallForVersion&) {
    return say(app.version() + "\n");
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see kan_dist {} --help", printable(error.what()), command);
  }
  const CLI::App* chosen = &app;
  while (!commands.contains(chosen)) chosen = chosen->get_subcommands().at(0);
  return [given, run = commands.at(chosen)](const Job& job) { return run(job, given); };
}

}  // namespace kan::cli
