#include "base/cores.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <fstream>

namespace kan {

// Hardware threads share their core's multipliers, so only cores count.
std::set<int> allowed_cores() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return {0};
  std::set<int> cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &mask)) continue;
    std::ifstream siblings(
        fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
    int first = 0;
    cores.insert(siblings >> first ? first : cpu);
  }
  return cores;
}

int threads_for(double cores, int processes) {
  // A batch of 64 gives more threads too few rows each.
  constexpr int most_useful_threads = 16;
  std::ifstream limit("/sys/fs/cgroup/cpu.max");
  if (double quota = 0, period = 0; limit >> quota >> period)
    cores = std::min(cores, quota / period / processes);
  // Three thirds may sum to just under one.
  return std::clamp(static_cast<int>(cores + 1e-6), 1, most_useful_threads);
}

}  // namespace kan
