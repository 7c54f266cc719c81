#pragma once

#include "catalogue/catalogue.hpp"
#include "model/options.hpp"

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

/// Every setting of sentiment models, and `more`, at its default.
Settings default_settings(const Options& more = {});

/// `base` with the method's recipe, for the user's choices to go over.
Settings with_recipe(Settings base, const std::string& method);

/// The model's settings with the user's over them. Throws InputError for a change that would not
/// fit its tensors.
Settings settings_of(const StoredModel& model, const Path& origin, const Overrides& overrides);

}  // namespace kan
