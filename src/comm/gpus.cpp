#include "comm/gpus.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "comm/cores.hpp"

namespace kan {

int rank_on_host(Comm& world) {
  const std::vector<std::string> hosts = world.gather(host_name());
  return static_cast<int>(std::count(hosts.begin(), hosts.begin() + world.rank(), host_name()));
}

std::vector<int> ranks_on_taken_gpus(const std::vector<std::string>& uuids) {
  std::set<std::string> taken;
  std::vector<int> ranks;
  for (int rank = 0; rank < std::ssize(uuids); ++rank) {
    if (!taken.insert(uuids[rank]).second) ranks.push_back(rank);
  }
  return ranks;
}

void require_distinct_gpus(Comm& group, const std::string& uuid) {
  // NCCL accepts a shared GPU with its switch for tests, or between what it takes for two hosts.
  const char* allowed = std::getenv("NCCL_MULTI_RANK_GPU_ENABLE");
  const char* host = std::getenv("NCCL_HOSTID");
  const auto gpus = group.gather(uuid + (host == nullptr ? "" : host));
  if (ranks_on_taken_gpus(gpus).empty() || (allowed != nullptr && *allowed == '1')) return;
  throw InputError(
      "two ranks of one group are on the same GPU, which NCCL does not allow; start one rank for "
      "each GPU, or leave out `run.group_size`");
}

}  // namespace kan
