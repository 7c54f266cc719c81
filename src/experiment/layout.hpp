#pragma once

#include <string>
#include <vector>

#include "model/learning/resources.hpp"
#include "model/schema.hpp"

namespace kan {

struct PlannedRun {
  RunId id;
  double cost = 1;  ///< expected time, relative to the other runs
  /// Only a group of this size may take the run. Sums round differently in groups of other sizes,
  /// and which group is free first must not change a result.
  int group_size = 0;
};

struct Layout {
  Resources resources;
  std::vector<int> group_sizes;  ///< groups take consecutive ranks, passing over spare ones
  std::vector<PlannedRun> runs;  ///< in the order in which they are taken

  /// Spare ranks are in a last group, which has no lanes.
  [[nodiscard]] int group_of(int rank) const;
  /// How many runs a group trains at once.
  [[nodiscard]] int lanes(int group) const;
  /// The runs that a lane may try to take, in order. The first is kept for it, so that the work
  /// starts evenly spread.
  [[nodiscard]] std::vector<RunId> queue(int group, int lane) const;
  /// How many runs the whole job trains at once.
  [[nodiscard]] int total_lanes() const;
  [[nodiscard]] std::string describe() const;
};

/// Splits the ranks into groups whose sizes differ by at most one: as asked, or else in the way
/// that is expected to finish first.
Layout plan_layout(std::vector<PlannedRun> runs, const Resources& resources);

}  // namespace kan
