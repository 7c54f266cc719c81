#include "comm/cores.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "base/cores.hpp"

namespace kan {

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
  return threads_for(share_of_cores(placements, world.rank()), static_cast<int>(neighbours));
}

}  // namespace kan
