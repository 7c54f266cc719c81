#pragma once

#include <map>
#include <string>
#include <vector>

#include "experiment/report/collection.hpp"
#include "experiment/report/table.hpp"

namespace kan::reporting {

/// A collection, arranged for tables and plots.
struct Comparison {
  Comparison(const Collection& runs, const Settings& paper);

  const Collection& collection;
  std::map<std::string, Runs> methods;
  std::size_t length;  ///< tasks in an order
  Names tasks;         ///< of all the orders
  bool synthetic;
  bool on_papers_corpus;  ///< otherwise its figures say nothing here, and are not shown
  /// How this experiment departs from the paper's, a phrase each.
  Names departures;

  /// A task's test accuracy at the end of each run that learned it.
  static std::vector<double> final_accuracies(const Runs& runs, const std::string& task);
};

/// Tables 1 to 3, further measures and, if any method has masks, theirs.
std::vector<Table> make_tables(const Comparison& comparison);

/// What a run's masks look like, by task.
struct MaskFigures {
  explicit MaskFigures(const Findings& findings);

  std::vector<double> open;     ///< share of the units
  std::vector<double> changed;  ///< units
  std::vector<double> free;     ///< units that no task so far has opened
  /// [i][j], j < i: the units that both open, as a share of those that either does.
  std::vector<std::vector<double>> overlap;
};

}  // namespace kan::reporting
