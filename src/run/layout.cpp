#include "kan/run/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "kan/core/text.hpp"

namespace kan {
namespace {

/// Gives each run to the group that would finish it first, and returns when the last one ends.
double schedule(Layout& layout) {
  std::vector<int> sizes;
  for (const int size : layout.group_sizes) sizes.insert(sizes.end(), layout.lanes(size), size);
  std::vector<double> busy_until(sizes.size());
  for (PlannedRun& run : layout.runs) {
    const auto finish = [&](std::size_t lane) {
      const double slowdown = 1 + layout.resources.sharding_overhead * (sizes[lane] - 1);
      return busy_until[lane] + run.cost * slowdown / sizes[lane];
    };
    std::size_t best = 0;
    for (std::size_t lane = 1; lane < sizes.size(); ++lane) {
      if (finish(lane) < finish(best)) best = lane;
    }
    busy_until[best] = finish(best);
    run.group_size = sizes[best];
  }
  return std::ranges::max(busy_until);
}

}  // namespace

int Layout::group_of(int rank) const {
  int group = 0;
  while (rank >= group_sizes[group]) rank -= group_sizes[group++];
  return group;
}

int Layout::lanes(int group_size) const {
  if (group_size > 1) return 1;
  const auto groups = static_cast<int>(group_sizes.size());
  const int runs_per_group = (static_cast<int>(runs.size()) + groups - 1) / groups;
  return std::clamp(runs_per_group, 1, resources.runs_per_rank);
}

int Layout::total_lanes() const {
  int total = 0;
  for (const int size : group_sizes) total += lanes(size);
  return total;
}

std::string Layout::describe() const {
  const int largest = group_sizes.front();
  const int smallest = group_sizes.back();
  return fmt::format(
      "{} on {}, in {} of {}{}{}", count_of(runs.size(), "run"), count_of(resources.ranks, "rank"),
      count_of(group_sizes.size(), "group"),
      smallest < largest ? fmt::format("{} or ", smallest) : "", largest,
      lanes(smallest) > 1 ? fmt::format(", {} runs at once on a rank", lanes(smallest)) : "");
}

Layout plan_layout(std::vector<PlannedRun> runs, const Resources& resources) {
  std::ranges::stable_sort(runs, std::greater(), &PlannedRun::cost);
  const int ranks = resources.ranks;
  const int asked = resources.group_size > 0 ? (ranks - 1) / resources.group_size + 1 : 0;

  Layout best;
  double soonest = std::numeric_limits<double>::infinity();
  for (int groups = ranks; groups >= 1; --groups) {
    if (asked > 0 && groups != asked) continue;
    Layout layout{resources, std::vector(groups, ranks / groups), runs};
    for (int group = 0; group < ranks % groups; ++group) ++layout.group_sizes[group];
    // A tie goes to more groups, which exchange less.
    if (const double finish = schedule(layout); finish < soonest * (1 - 1e-9)) {
      soonest = finish;
      best = std::move(layout);
    }
  }
  return best;
}

}  // namespace kan
