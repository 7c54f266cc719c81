#include "comm/wait.hpp"

#include <algorithm>
#include <thread>

#include "base/stopwatch.hpp"
#include "comm/comm.hpp"

namespace kan {

void wait_until(const std::function<bool()>& done, double deadline_seconds,
                std::string_view operation) {
  constexpr double eager_seconds = 0.005;
  constexpr double longest_sleep = 0.02;
  Stopwatch stopwatch;
  double waited = 0;
  bool started_again = false;
  while (!done()) {
    // So long a gap means that this rank was the stopped one, and its peers are not to blame.
    if (!started_again && stopwatch.seconds() - waited > deadline_seconds / 2) {
      stopwatch.lap();
      started_again = true;
    }
    waited = stopwatch.seconds();
    if (waited > deadline_seconds) throw_overdue(operation, deadline_seconds);
    if (waited < eager_seconds) {
      std::this_thread::yield();
    } else {
      // Oversleeping then costs at most a fiftieth of the wait.
      const double sleep = std::min(waited / 50, longest_sleep);
      std::this_thread::sleep_for(std::chrono::duration<double>(sleep));
    }
  }
}

void throw_overdue(std::string_view operation, double deadline_seconds) {
  throw CommError(
      "{} did not finish in {} s: a rank is stopped, lost or cut off. Run the same command to "
      "resume; if the ranks are only slow, raise run.deadline_seconds",
      operation, deadline_seconds);
}

}  // namespace kan
