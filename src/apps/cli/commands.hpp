#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "comm/job.hpp"
#include "core/files.hpp"

/// Each command returns the exit status. Every rank calls it; only rank 0 prints results.
namespace kan::cli {

/// A flag that stands for a setting.
struct SettingFlag {
  std::string flag;
  std::string key;
  std::string value;
};

/// The layers of settings that a command line gives, lowest first.
struct SettingArguments {
  std::vector<std::string> configs;
  std::vector<std::string> assignments;
  std::vector<SettingFlag> flags;
};

struct BenchArguments {
  int steps = 20;
  bool adapt = false;
  bool json = false;
  std::string batches_file;
};

struct ModelArguments {
  std::string file;
  std::string task;
  std::string domains;
  SettingArguments settings;
  bool json = false;
};

struct LearnArguments {
  std::string train;
  std::string dev;
  std::string test;
  bool relearn = false;
  std::vector<std::string> checks;
  double max_drop = 0.02;
  std::string from;
  bool add = false;
  bool is_private = false;
  bool balanced = false;
  std::string positive;
};

struct PredictArguments {
  std::string input = "-";
  std::string output;
  std::string unknown;
  bool csv = false;
  bool probabilities = false;
  bool tokens = false;
  bool general = false;
  bool route = false;
  bool explain = false;
  bool aspects = false;
  int least_sure = 0;
};

struct InsightArguments {
  std::string input;
  std::vector<std::string> outputs;
  std::string by;
  std::string date_column;
  std::string date_order;
  bool csv = false;
};

struct OpenArguments {
  std::vector<double> seen = {0.25, 0.5, 0.75, 1};
  int repeats = 10;
  std::string out;
};

struct AspectArguments {
  std::string input;
  std::string store;
  std::string name;
  std::string sentiment;
  std::string positive;
  int least_count = 2;
};

/// The model's file is the knowledge base, and its task the target.
int find_topics(const Job& job, const ModelArguments& model, const Path& out);
int report_insights(const Job& job, const ModelArguments& model, const InsightArguments& own);
int aspects_learn(const Job& job, const ModelArguments& model);
int adapt_command(const Job& job, const ModelArguments& model, const LearnArguments& files,
                  const Path& given, bool dry_run);
int aspects_train(const Job& job, const ModelArguments& model);
int aspects_extract(const Job& job, const ModelArguments& model, const AspectArguments& arguments);
int aspects_benchmark(const Job& job, const ModelArguments& model, const Path& past);
int list_texts(const Job& job, const ModelArguments& arguments);
int domains_train(const Job& job, const ModelArguments& model);
int domains_add(const Job& job, const ModelArguments& model, const Path& file);
int domains_predict(const Job& job, const ModelArguments& model, const PredictArguments& predict);
int domains_benchmark(const Job& job, const ModelArguments& model, const OpenArguments& open);
int learn(const Job& job, const ModelArguments& model, const LearnArguments& learn);
int predict(const Job& job, const ModelArguments& model, const PredictArguments& predict);
int eval(const Job& job, const ModelArguments& model, const Path& file, bool general);
int serve(const Job& job, const ModelArguments& model);
int refresh(const Job& job, const ModelArguments& model, const std::vector<std::string>& tasks);
int pin(const Job& job, const ModelArguments& model, bool undo);
int forget(const Job& job, const ModelArguments& model);
int merge(const Job& job, const ModelArguments& model, const Path& output);
int encode(const Job& job, const ModelArguments& arguments, PredictArguments files);
int export_command(const Job& job, const ModelArguments& arguments, const Path& output);
int inspect(const Job& job, const ModelArguments& arguments, bool unlabelled);
int train(const Job& job, const SettingArguments& arguments, bool dry_run);
int bench(const Job& job, const SettingArguments& arguments, const BenchArguments& bench);
int bench_training(const Job& job, const SettingArguments& arguments, const BenchArguments& bench);
int bench_adapting(const Job& job, const SettingArguments& arguments, const BenchArguments& bench);
int embed(const Job& job, const Path& text, const Path& output);
int status(const Job& job, const std::vector<std::string>& folders, bool json);
int report(const Job& job, const std::vector<std::string>& folders, const std::string& output);

/// For a command that rank 0 carries out by itself, however long that takes.
inline int alone(const Job& job, const std::function<void()>& work) {
  job.world().set_deadline(no_deadline);
  together(job.world(), [&] {
    if (job.world().leads()) work();
  });
  return 0;
}

/// Writes results to standard output. Throws if they could not be written.
inline void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output; check where it leads");
  }
}

}  // namespace kan::cli
