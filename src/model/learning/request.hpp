#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/learning/task.hpp"
#include "model/schema.hpp"
#include "tables/reviews.hpp"

/// Adding one task to a model file.
namespace kan {

struct UpdateRequest {
  Path model;
  std::string task;
  Path train;
  Path dev;   ///< empty to cut it from train
  Path test;  ///< may be empty
  bool relearn = false;
  std::vector<std::pair<std::string, Path>> checks;  ///< earlier tasks and files to score them on
  double max_drop = 0.02;
  Path from;  ///< the model that a new one starts as a copy of
  // Only `analytic` takes these.
  bool add = false;
  bool is_private = false;
  bool balanced = false;
  std::string positive;
  bool tags = false;
  bool erases = false;  ///< with `add`, the rows are taken out of the task, whatever their labels
  /// Gives the rows if they are in memory, and `train` then only names them.
  std::function<ReviewFile(const ReadOptions&)> rows;
};

struct RegressionCheck {
  std::string task;
  int examples = 0;
  double before = 0;
  double after = 0;
  bool too_low = false;
};

/// What became of the rows of a file.
struct RowCounts {
  int added = 0;
  int known = 0;
  int corrected = 0;
  int erased = 0;
  int strangers = 0;  ///< rows without a class that the task never had
};

/// What only an update of an `analytic` task reports.
struct ClientSummary {
  double rows = 0;  ///< in all, with earlier files'
  double majority = 0;
  std::optional<RowCounts> changes;                     ///< if rows were added to a task
  std::vector<std::pair<std::string, double>> drew_on;  ///< with their weights, the largest first
  Names solved_again;                                   ///< the tasks that had drawn on this one
  Names warnings;
};

/// What an update does with the version that it replaces.
enum class Previous : std::uint8_t { kept, removed, untouched };

struct UpdateReport {
  std::string method;
  Names tasks;
  Names classes;
  bool of_tags = false;
  TaskUpdate update;
  std::optional<double> test_accuracy;
  std::vector<RegressionCheck> checks;
  bool saved = false;  ///< false if an earlier task fell too far
  Previous previous = Previous::kept;
  std::optional<ClientSummary> summary;
};

}  // namespace kan
