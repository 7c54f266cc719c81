#include "kan/core/stop.hpp"

#include <atomic>
#include <csignal>

namespace kan {
namespace {

constinit std::atomic<bool> requested = false;

}  // namespace

void install_signal_handlers() {
  struct sigaction action{};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int /*signal*/) { requested = true; };
  sigaction(SIGUSR1, &action, nullptr);
  action.sa_handler = SIG_IGN;
  sigaction(SIGXFSZ, &action, nullptr);
}

bool stop_requested() { return requested; }

}  // namespace kan
