#pragma once

#include <set>

namespace kan {

/// The physical cores that this process may run on, each named by its first hardware thread.
std::set<int> allowed_cores();

/// How many compute threads to start for a share of those, when `processes` divide the container's
/// quota.
int threads_for(double cores, int processes = 1);

}  // namespace kan
