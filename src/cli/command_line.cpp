#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "cli/commands.hpp"
#include "kan/core/settings.hpp"

namespace kan::cli {
namespace {

struct FlagSpec {
  const char* flag;
  const char* key;
  const char* value;
  const char* help;
  bool in_bench;
};

constexpr std::array setting_flags{
    FlagSpec{"--data", "data.dir", "DIR", "Folder of tasks; without it the data are synthetic",
             true},
    FlagSpec{"--vectors", "data.vectors", "FILE", "Word vectors, as text or from embed", true},
    FlagSpec{"--out", "experiment.out", "DIR", "Output folder", false},
    FlagSpec{"--methods", "experiment.methods", "A,B", "From kan, ncl and one", false},
    FlagSpec{"--sequences", "experiment.sequences", "N", "How many orders of the tasks", false},
    FlagSpec{"--tasks", "experiment.tasks", "N", "Use the first N tasks of each order", true},
    FlagSpec{"--order", "experiment.order", "A,B,C", "One order for every sequence", true},
    FlagSpec{"--seed", "experiment.seed", "N", "Decides all that is random", false},
    FlagSpec{"--group-size", "run.group_size", "N", "Most ranks that share a batch", true},
    FlagSpec{"--device", "run.device", "KIND", "auto, cpu or cuda", true},
    FlagSpec{"--threads", "run.threads", "N", "CPU threads for each rank", true}};

struct Arguments {
  SettingArguments settings;
  BenchArguments bench;
  bool dry_run = false;
  bool json = false;
  std::string input;
  std::string output;
  std::vector<std::string> folders;
};

void add_settings(CLI::App& command, SettingArguments& settings, bool for_bench) {
  command.add_option("--config", settings.configs, "TOML settings; a later file wins")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command.add_option("--set", settings.assignments, "One setting; train --dry-run lists them all")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  for (const FlagSpec& spec : setting_flags) {
    if (for_bench && !spec.in_bench) continue;
    const auto note = [&settings, spec](const std::string& value) {
      settings.flags.push_back({spec.flag, spec.key, value});
    };
    command.add_option_function<std::string>(spec.flag, note, spec.help)
        ->type_name(spec.value)
        ->take_last();
  }
}

void add_commands(CLI::App& app, Arguments& arguments) {
  CLI::App& train = *app.add_subcommand("train", "Train or resume an experiment (the default)");
  add_settings(train, arguments.settings, false);
  train.add_flag("--dry-run", arguments.dry_run, "Check the data, print the plan and all settings");
  train.footer(R"(Without --config, ./kan.toml is used if it exists. Examples:
  mpirun -np 8 kan_dist
  mpirun -np 8 kan_dist --config configs/paper.toml --data amazon24 --vectors glove.h5
  kan_dist --data reviews --vectors glove.h5 --sequences 1 --set train.patience=3)");

  CLI::App& embed = *app.add_subcommand("embed", "Convert word vectors from text to HDF5");
  embed
      .add_option("VECTORS", arguments.input,
                  "GloVe, word2vec or fastText text; plain, gzip or zip")
      ->required();
  embed.add_option("-o,--output", arguments.output, "The file to write")
      ->type_name("FILE.h5")
      ->required();
  embed.footer("Example:\n  kan_dist embed glove.840B.300d.zip -o glove.h5");

  CLI::App& status = *app.add_subcommand("status", "Show each run's task, phase and time left");
  status.add_option("OUT_DIR", arguments.folders, "Output folders")->required();
  status.add_flag("--json", arguments.json, "One line of JSON for each folder");
  status.footer("Example:\n  kan_dist status runs/experiment");

  CLI::App& report =
      *app.add_subcommand("report", "Sum up the finished runs of one or more folders");
  report.add_option("OUT_DIR", arguments.folders, "Output folders")->required();
  report.add_option("-o,--out", arguments.output, "Also write results.json there")
      ->type_name("DIR");
  report.footer("Example:\n  kan_dist report runs/array/sequence-* -o runs/array");

  CLI::App& bench = *app.add_subcommand("bench", "Time whole training steps and evaluation");
  add_settings(bench, arguments.settings, true);
  bench.add_option("--steps", arguments.bench.steps, "Batches to time in each phase")
      ->check(CLI::Range(1, 100'000));
  bench
      .add_option("--export-batches", arguments.bench.batches_file, "Save the batches, for a peer")
      ->type_name("FILE.json");
  bench.add_flag("--json", arguments.bench.json, "Print JSON");
  bench.footer(R"(Examples:
  kan_dist bench --data amazon24 --vectors glove.h5 --threads 2
  mpirun -np 2 kan_dist bench --json)");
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

std::function<int(const Job&)> parse_command_line(std::span<char*> arguments) {
  CLI::App app("Lifelong sentiment analysis with KAN.", "kan_dist");
  app.set_version_flag("--version", "kan_dist " KAN_VERSION);
  app.require_subcommand(1);
  keep_footer_lines(*app.get_formatter());
  Arguments given;
  add_commands(app, given);
  app.footer("kan_dist COMMAND --help gives a command's flags and examples.");

  Names words = with_command(app, arguments);
  const std::string command = words.back();
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return say(app.help());
  } catch (const CLI::CallForVersion&) {
    return say(app.version() + "\n");
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see kan_dist {} --help", printable(error.what()), command);
  }
  return [given, command](const Job& job) {
    if (command == "embed") return embed(job, given.input, given.output);
    if (command == "status") return status(job, given.folders, given.json);
    if (command == "report") return report(job, given.folders, given.output);
    if (command == "bench") return bench(job, given.settings, given.bench);
    return train(job, given.settings, given.dry_run);
  };
}

}  // namespace kan::cli
