#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "apps/cli/command_line.hpp"
#include "apps/cli/commands.hpp"
#include "apps/cli/hand_over.hpp"
#include "base/log.hpp"
#include "base/stop.hpp"

namespace kan::cli {
namespace {

// LibTorch takes most of a second to start, before main, and USR1 must not kill us meanwhile.
[[gnu::used,
  gnu::section(".preinit_array")]] void (*const before_libraries)() = install_signal_handlers;

/// Otherwise the next file to be opened would take a closed one's number, and be read or written in
/// its place. Opened the wrong way round, they still fail when used.
void hold_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0)
      open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

int run(const Job& job, std::span<char*> arguments) {
  try {
    std::function<int(const Job&)> command;
    together(job.world(), [&] { command = parse_command_line(arguments); });
    return command(job);
  } catch (const NeedsTrainer&) {
    throw;
  } catch (const Stopped&) {
    if (job.world().leads()) log::info("stopped on request; run the same command to resume");
    return resume_status;
  } catch (const SharedFailure& failure) {
    if (job.world().leads()) log::write(log::Level::error, failure.what());
    return failure.status();
  } catch (const std::exception& error) {
    job.fail(error);
  }
}

int run_here_or_in_trainer(std::span<char*> arguments) {
  try {
    const auto job = join_job();
    const int status = run(*job, arguments);
    job->finish();
    return status;
  } catch (const NeedsTrainer&) {
    hand_over(arguments);
  }
}

}  // namespace
}  // namespace kan::cli

int main(int count, char** arguments) {
  try {
    const std::span all(arguments, static_cast<std::size_t>(count));
    kan::cli::hold_standard_descriptors();
    kan::set_wording(kan::cli::flag_for);
    return kan::cli::run_here_or_in_trainer(all);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
