#pragma once

#include <cstdint>

#include "methods/catalogue.hpp"

namespace kan {

struct ExperimentOptions : SeededOptions {
  Names methods = list("experiment.methods", {"kan"}, "the methods to train", method_names());
  Path out = path("experiment.out", "runs/experiment", "output folder");
  int sequences =
      integer("experiment.sequences", 10, "how many orders of the tasks to train", {1, 10'000});
  int first_sequence = integer("experiment.first_sequence", 0,
                               "number of the first order, for job arrays", {0, 1e6});
  int tasks = integer("experiment.tasks", 0, "how many tasks of each order to learn; 0 for all");
  Names order =
      list("experiment.order", {}, "one order for every sequence; empty for random orders");
  bool alone = flag("experiment.alone", false,
                    "also learn each task by itself, to show what the others add");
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

/// Every setting of sentiment models, and `more`, at its default.
Settings default_settings(const Options& more = {});

/// `base` with the method's recipe, for the user's choices to go over.
Settings with_recipe(Settings base, const std::string& method);

/// The model's settings with the user's over them. Throws InputError for a change that would not
/// fit its tensors.
Settings settings_of(const StoredModel& model, const Path& origin, const Overrides& overrides);

}  // namespace kan
