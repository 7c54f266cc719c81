#pragma once

#include <vector>

namespace kan {

/// What a job's runs are planned over.
struct Resources {
  int ranks = 1;
  int group_size = 0;  ///< the largest allowed; 0 to choose
  /// What each further rank of a group adds to a step, as a share of that rank's own work.
  double sharding_overhead = 0.08;
  int runs_per_rank = 0;              ///< how many runs a group of one rank trains at once; 0 is 1
  std::vector<int> spare_ranks = {};  ///< those that have no hardware to themselves, and sit out

  bool operator==(const Resources&) const = default;
};

}  // namespace kan
