#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/reviews.hpp"
#include "methods/analytic/head.hpp"
#include "model/schema.hpp"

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
  std::optional<ReviewFile> rows;  ///< if they are in memory; `train` then only names them
};

struct RegressionCheck {
  std::string task;
  int examples = 0;
  double before = 0;
  double after = 0;
  bool too_low = false;
};

/// What the sums say of an `analytic` task.
struct Outlook {
  double rows = 0;  ///< in all, with earlier files'
  double majority = 0;
  analytic::Forecast forecast;
  analytic::Forecast alone;
  std::vector<std::pair<std::string, double>> drew_on;  ///< with their weights, the largest first
  Names warnings;
};

struct UpdateReport {
  std::string method;
  Names tasks;
  Names classes;
  TaskUpdate update;
  std::optional<double> test_accuracy;
  std::vector<RegressionCheck> checks;
  bool saved = false;  ///< false if an earlier task fell too far
  std::optional<Outlook> outlook;
};

}  // namespace kan
