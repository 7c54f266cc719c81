#pragma once

#include <string>
#include <vector>

#include <memory>
#include "base/files.hpp"
#include "comm/job.hpp"
#include "model/trainer.hpp"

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
  bool tags = false;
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
  bool keep_columns = false;
  int least_sure = 0;
  std::vector<std::string> classes;
};

struct StarterArguments {
  std::string pool;
  std::vector<std::string> weights;
};

struct InsightArguments {
  std::string input;
  std::vector<std::string> outputs;
  std::string by;
  std::string date_column;
  std::string date_order;
  std::string themes;
  std::string keep;
  std::string title;
  std::string since;
  std::string until;
  std::string compare;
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
int aspects_train(const Job& job, const ModelArguments& model);
int aspects_extract(const Job& job, const ModelArguments& model, const AspectArguments& arguments);
int aspects_benchmark(const Job& job, const ModelArguments& model, const Path& past);
int list_texts(const Job& job, const ModelArguments& arguments);
int domains_train(const Job& job, const ModelArguments& model);
int domains_add(const Job& job, const ModelArguments& model, const Path& file);
int domains_predict(const Job& job, const ModelArguments& model, const PredictArguments& predict);
int learn(const Job& job, const ModelArguments& model, const LearnArguments& learn);
int predict(const Job& job, const ModelArguments& model, const PredictArguments& predict);
int eval(const Job& job, const ModelArguments& model, const Path& file,
         const PredictArguments& asked);
int serve(const Job& job, const ModelArguments& model);
int refresh(const Job& job, const ModelArguments& model, const std::vector<std::string>& tasks);
int pin(const Job& job, const ModelArguments& model, bool undo);
int forget(const Job& job, const ModelArguments& model);
int forget_rows(const Job& job, const ModelArguments& model, const Path& rows);
int merge(const Job& job, const ModelArguments& model, const Path& output);
int make_starter(const Job& job, const ModelArguments& model, const StarterArguments& own);
int encode(const Job& job, const ModelArguments& arguments, PredictArguments files);
int export_command(const Job& job, const ModelArguments& model, const Path& output);
int inspect(const Job& job, const ModelArguments& arguments, bool unlabelled);
int bench(const Job& job, const SettingArguments& arguments, const BenchArguments& bench);
int embed(const Job& job, const Path& text, const Path& output);
int status(const Job& job, const std::vector<std::string>& folders, bool json);
int report(const Job& job, const std::vector<std::string>& folders, const std::string& output);

// Only the trainer has these.
inline TrainerPart<int(const Job& job, const SettingArguments& arguments, bool dry_run)> train;
inline TrainerPart<int(const Job& job, const ModelArguments& model, const LearnArguments& files,
                       const Path& given, bool dry_run)>
    adapt_command;
inline TrainerPart<int(const Job& job, const SettingArguments& arguments,
                       const BenchArguments& bench)>
    bench_training;
inline TrainerPart<int(const Job& job, const SettingArguments& arguments,
                       const BenchArguments& bench)>
    bench_adapting;
inline TrainerPart<int(const Job& job, const ModelArguments& model, const OpenArguments& open)>
    domains_benchmark;

/// kan_dist is linked twice, and only this differs. The trainer joins any MPI job, and provides
/// every TrainerPart. The front program throws NeedsTrainer if a launcher started it.
std::unique_ptr<Job> join_job();

/// For a command that rank 0 carries out by itself, however long that takes.
inline int alone(const Job& job, const std::function<void()>& work) {
  job.world().set_deadline(no_deadline);
  together(job.world(), [&] {
    if (job.world().leads()) work();
  });
  return 0;
}

}  // namespace kan::cli
