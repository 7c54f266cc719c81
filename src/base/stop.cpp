#include "base/stop.hpp"

#include <atomic>
#include <csignal>
#include <utility>

namespace kan {
namespace {

constinit std::atomic<bool> requested = false;
thread_local std::function<bool()> own_poll;

void mask_usr1(int how) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGUSR1);
  pthread_sigmask(how, &only, nullptr);
}

}  // namespace

void install_signal_handlers() {
  struct sigaction action{};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int /*signal*/) { requested = true; };
  sigaction(SIGUSR1, &action, nullptr);
  action.sa_handler = SIG_IGN;
  sigaction(SIGXFSZ, &action, nullptr);
  mask_usr1(SIG_UNBLOCK);
}

void carry_stop_request_over_exec() {
  mask_usr1(SIG_BLOCK);
  if (requested) raise(SIGUSR1);
}

bool stop_requested() { return requested || interrupted(); }

Interruptible::Interruptible(std::function<bool()> poll)
    : outer_(std::exchange(own_poll, std::move(poll))) {}

Interruptible::~Interruptible() { own_poll = std::move(outer_); }

bool interrupted() { return own_poll && own_poll(); }

}  // namespace kan
