#pragma once

#include <optional>

#include "base/locks.hpp"
#include "comm/comm.hpp"
#include "experiment/layout.hpp"

namespace kan {

/// One job's hold on an output folder, and the marker files that its groups leave each other there.
///
/// Groups talk through files, not MPI, because a rank that is computing answers no messages.
class JobBoard {
 public:
  /// Collective. Throws SharedFailure if another job has the folder, or a rank cannot see it.
  JobBoard(const Path& out, Comm& world);

  /// True for exactly one caller in the job.
  [[nodiscard]] bool claim(const RunId& run) const;

  /// Whether any rank was asked to stop. A request to this rank is passed on.
  /// Throws if the folder is no longer this job's.
  [[nodiscard]] bool stopping() const;

 private:
  void take_over(const Path& out);

  std::optional<Lease> job_lock_;
  std::optional<FileLock> rank_lock_;
  Path markers_;
};

}  // namespace kan
