#pragma once

#include <cstdint>
#include "base/settings.hpp"

namespace kan {

struct TextOptions : OptionGroup {
  int max_tokens = integer("train.max_tokens", 240, "tokens that a GRU reads of each review",
                           {1, 100'000, /*fixed=*/true});
  int tail_tokens =
      integer("train.tail_tokens", 0, "how many of them come from a longer review's end",
              {0, 100'000, /*fixed=*/true});
  bool keep_words = false;  ///< see Documents::words
};

struct SplitOptions : SeededOptions {
  bool drop_leaked =
      flag("data.drop_leaked", true, "leave out training rows that are also in dev or test");
};

/// With TextOptions and a method's own, these decide a model's numbers, and its file records them.
struct TrainingOptions : SplitOptions {
  int hidden = integer("model.hidden", 300, "units of each GRU", {1, 4096, /*fixed=*/true});
  int batch_size =
      integer("train.batch_size", 64, "reviews in a batch, over all ranks of a group", {1, 8192});
  float dropout = static_cast<float>(real(
      "train.dropout", 0.5, "share of the word vectors' values dropped in training", {0, 0.99}));
  double learning_rate = real("train.learning_rate", 0.001, "Adam's step size", {1e-12, 1e38});
  int max_epochs = integer("train.max_epochs", 50, "most epochs in a phase", {1});
  int patience =
      integer("train.patience", 5, "epochs without a better dev accuracy that end a phase", {1});
};

enum class ProgressStyle : std::uint8_t { automatic, live, plain };

struct JobOptions : OptionGroup {
  static constexpr double year = 365.0 * 24 * 3600;

  int group_size =
      integer("run.group_size", 0, "most ranks that share a batch; 0 for the quickest layout");
  int runs_per_rank =
      integer("run.runs_per_rank", 0,
              "runs that a lone rank trains at once; 0 for 10 on a GPU and 1 on a CPU", {0, 30});
  double checkpoint_seconds = real("run.checkpoint_seconds", 60,
                                   "longest time between saves; tasks end in one too", {0, year});
  double deadline_seconds = real("run.deadline_seconds", 600,
                                 "how long to wait for a silent rank before giving up", {1, year});
  bool keep_encoded = flag("run.keep_encoded", false,
                           "keep the reviews' vectors after an experiment, for further runs");
  ProgressStyle progress =
      choice<ProgressStyle>("run.progress", "live table or plain lines; auto looks for a terminal",
                            {"auto", "live", "plain"});
};

}  // namespace kan
