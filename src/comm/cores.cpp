#include "kan/comm/cores.hpp"

#include <fmt/ranges.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <set>
#include <sstream>

namespace kan {
namespace {

// A batch of 64 gives more threads too few rows each.
constexpr int most_useful_threads = 16;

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

double container_quota() {
  std::ifstream file("/sys/fs/cgroup/cpu.max");
  double quota = 0;
  double period = 0;
  return file >> quota >> period ? quota / period : std::numeric_limits<double>::infinity();
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

double share_of_cores(const std::vector<Placement>& placements, int rank) {
  double share = 0;
  for (const int core : placements[rank].cores) {
    const auto users = std::ranges::count_if(placements, [&](const Placement& other) {
      return other.host == placements[rank].host && std::ranges::count(other.cores, core) > 0;
    });
    share += 1.0 / static_cast<double>(users);
  }
  return share;
}

int default_threads(Comm& world) {
  const std::string own = fmt::format("{}\n{}", host_name(), fmt::join(allowed_cores(), " "));
  std::vector<Placement> placements;
  for (const std::string& description : world.gather(own)) {
    std::istringstream stream(description);
    Placement& placement = placements.emplace_back();
    std::getline(stream, placement.host);
    for (int core = 0; stream >> core;) placement.cores.push_back(core);
  }
  const auto neighbours = std::ranges::count(placements, host_name(), &Placement::host);
  const double share = std::min(share_of_cores(placements, world.rank()),
                                container_quota() / static_cast<double>(neighbours));
  // Three thirds may sum to just under one.
  return std::clamp(static_cast<int>(share + 1e-6), 1, most_useful_threads);
}

}  // namespace kan
