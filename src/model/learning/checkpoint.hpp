#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/learning/learner.hpp"

namespace kan {

constexpr FileFormat checkpoint_format{"checkpoint", 2};

/// R[i][j], j <= i: the test accuracy on the j-th task after learning the i-th. A method that
/// learns all tasks at once fills only the last row.
using AccuracyMatrix = std::vector<std::vector<double>>;

inline bool has_every_row(const AccuracyMatrix& accuracy) { return !accuracy.front().empty(); }

/// Summed over all the jobs that worked on a run, up to their last checkpoints.
struct Timings {
  double training = 0;
  double evaluation = 0;
  double checkpoints = 0;
  double total = 0;
};

/// A run's results so far; it is finished when `accuracy` has a row for each task.
struct RunResult {
  RunIdentity identity;
  AccuracyMatrix accuracy;
  Timings seconds;
  Lineage lineage;
  Findings findings;
  std::set<std::string> grus = {};  ///< of all its epochs
};

extern template std::string to_json_text(const RunResult&);
extern template RunResult from_json_text(const std::string&, const Path&);

struct Checkpoint {
  RunResult result;
  std::string metrics;  ///< metrics.jsonl up to this point, so that no epoch is listed twice
  State learner;
};

/// The file that it replaces moves to `backup`, if given.
void write_checkpoint(const Path& path, Checkpoint checkpoint,
                      const std::optional<Path>& backup = std::nullopt);
Checkpoint read_checkpoint(const Path& path);

}  // namespace kan
