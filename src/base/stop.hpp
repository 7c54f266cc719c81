#pragma once

#include <exception>
#include <functional>

namespace kan {

/// The exit status of a job that saved its work and stopped on request.
constexpr int resume_status = 75;

/// Makes USR1 request a stop, and a file-size limit fail the write instead of killing us.
void install_signal_handlers();

/// By USR1, or by `interrupted`.
bool stop_requested();

/// While one lives, long work on its thread calls `poll` now and then, and ends if that is true.
class Interruptible {
 public:
  explicit Interruptible(std::function<bool()> poll);
  ~Interruptible();
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;

 private:
  std::function<bool()> outer_;
};

bool interrupted();

/// Keeps USR1 pending, whether it has come or is yet to, until the next program has its handlers.
void carry_stop_request_over_exec();

/// Thrown by every rank of a group at the same step, once their work is saved.
struct Stopped : std::exception {};

}  // namespace kan
