#include "base/child_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/stopwatch.hpp"

namespace kan {

ChildProcess::Pipe::Pipe() {
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw Error("cannot open a pipe; raise the limit on open files");
}

ChildProcess::Pipe::~Pipe() {
  for (const int end : ends) close(end);
}

bool ChildProcess::Pipe::append_to(std::string& bytes) const {
  std::array<char, 1 << 16> piece;  // NOLINT(*-member-init): read fills it
  ssize_t count = 0;
  while ((count = read(ends[0], piece.data(), piece.size())) < 0) {
    if (errno != EINTR) return false;
  }
  bytes.append(piece.data(), count);
  return count > 0;
}

ChildProcess::ChildProcess(const Path& program, std::vector<std::string> arguments,
                           Environment environment) {
  arguments.insert(arguments.begin(), program.string());
  std::vector<char*> words(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) words[i] = arguments[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output_.ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors_.ends[1], STDERR_FILENO);
  // mpirun sends a request to stop to a rank's whole process group, and it would kill the child.
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const std::array<char*, 1> nothing{};
  const int failure = posix_spawn(&id_, program.c_str(), &actions, &attributes, words.data(),
                                  environment == Environment::empty ? nothing.data() : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0)
    throw Error("cannot start {}: {}", show(program), std::generic_category().message(failure));
  for (Pipe* pipe : {&output_, &errors_}) close(std::exchange(pipe->ends[1], -1));
}

// A process that is stuck in a driver may not die at once, and must not hold this one too.
ChildProcess::~ChildProcess() {
  if (status_) return;
  kill(id_, SIGKILL);
  wait(/*seconds=*/5);
}

std::string ChildProcess::complaint() const {
  std::string text;
  errors_.append_to(text);
  return text;
}

std::optional<int> ChildProcess::wait(double seconds) {
  for (const Stopwatch stopwatch; !status_;) {
    int status = 0;
    if (waitpid(id_, &status, WNOHANG) != 0) {
      status_ = status;
    } else if (stopwatch.seconds() > seconds) {
      break;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  return status_;
}

}  // namespace kan
