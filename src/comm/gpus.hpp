#pragma once

#include <string>
#include <vector>

#include "comm/comm.hpp"

namespace kan {

/// This rank's number among those of its host, which picks its GPU. Collective.
int rank_on_host(Comm& world);

/// The ranks whose GPU a lower rank has too. GPUs go by UUID, since each process has its own
/// numbers for them.
std::vector<int> ranks_on_taken_gpus(const std::vector<std::string>& uuids);

/// Collective. Throws InputError on every rank if two of them name the same GPU, which NCCL would
/// refuse with no explanation.
void require_distinct_gpus(Comm& group, const std::string& uuid);

}  // namespace kan
