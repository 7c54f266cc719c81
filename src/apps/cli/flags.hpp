#pragma once

#include <CLI/CLI.hpp>
#include <map>

#include "apps/cli/commands.hpp"
#include "apps/cli/setting_flags.hpp"

/// What the definitions of the commands share.
namespace kan::cli {

struct Arguments {
  ModelArguments model;  ///< every command's settings and --json are kept here
  BenchArguments bench;
  LearnArguments learn;
  PredictArguments predict;
  OpenArguments open;
  AspectArguments aspects;
  InsightArguments insights;
  StarterArguments starter;
  std::string topics_out = "runs/topics";
  bool undo = false;
  bool texts = false;
  bool dry_run = false;
  bool unlabelled = false;
  std::string input;
  std::string output;
  std::vector<std::string> folders;
  std::vector<std::string> tasks;
};

using Command = int (*)(const Job&, const Arguments&);

using Commands = std::map<const CLI::App*, Command>;

/// An unset shell variable must not pass for a flag that was left out.
CLI::Option* add_text(CLI::App& command, const char* flag, std::string& value, const char* kind,
                      const char* help);
void add_settings(CLI::App& command, SettingArguments& settings, unsigned use);
void add_answer_flags(CLI::App& command, PredictArguments& own);

/// Each adder defines one command, and returns what runs it.
void add_all(CLI::App& app, std::initializer_list<Command (*)(CLI::App&, Arguments&)> adders,
             Arguments& given, Commands& commands);

void add_model_commands(CLI::App& app, Arguments& given, Commands& commands);
void add_analysis_commands(CLI::App& app, Arguments& given, Commands& commands);

}  // namespace kan::cli
