#pragma once

#include "base/stopwatch.hpp"
#include "experiment/job_board.hpp"
#include "experiment/plan.hpp"

namespace kan {

/// What a rank does while it waits for the other groups: it passes on stop requests, and throws
/// CommError once no run has moved for a deadline. No collective would notice a stopped rank that
/// trains alone.
class Watchdog {
 public:
  Watchdog(const Plan& plan, const JobBoard& board, bool leads);

  void operator()();

 private:
  Path out_;
  const JobBoard& board_;
  double patience_;
  double news_ = 0;
  Stopwatch since_look_, since_news_;
};

}  // namespace kan
