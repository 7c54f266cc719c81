#include "comm/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <string>

namespace kan {

bool launched_alone() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* const ranks = std::getenv(name)) return std::string_view(ranks) == "1";
  }
  return false;
}

bool started_by_launcher() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

void end_launcher_if_it_hangs() {
  const pid_t launcher = getppid();
  std::string name;
  std::ifstream("/proc/" + std::to_string(launcher) + "/comm") >> name;
  if (name != "prterun" && name != "mpirun" && name != "orterun") return;
  const long descriptors = std::min(sysconf(_SC_OPEN_MAX), 65'536L);
  if (fork() != 0) return;

  // Our parent has threads, so only system calls are safe from here. Nothing may stay open:
  // mpirun waits for its pipes, and the next job for the locks.
  setsid();
  for (int descriptor = 0; descriptor < descriptors; ++descriptor) close(descriptor);
  const timespec pause{.tv_sec = 0, .tv_nsec = 20'000'000};
  for (int waited = 0; waited < 500; ++waited) {
    nanosleep(&pause, nullptr);
    if (kill(launcher, 0) != 0) _exit(0);
  }
  kill(launcher, SIGKILL);
  _exit(0);
}

}  // namespace kan
