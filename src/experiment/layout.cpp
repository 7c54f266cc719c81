#include "experiment/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/text.hpp"

namespace kan {
namespace {

/// Gives each run to the group that would finish it first, and returns when the last one ends.
double schedule(Layout& layout) {
  std::vector<int> sizes;
  for (int group = 0; group < std::ssize(layout.group_sizes); ++group) {
    sizes.insert(sizes.end(), layout.lanes(group), layout.group_sizes[group]);
  }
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
  const std::vector<int>& spare = resources.spare_ranks;
  if (std::ranges::count(spare, rank) > 0) return static_cast<int>(group_sizes.size());
  auto place = rank - std::ranges::count_if(spare, [&](int other) { return other < rank; });
  int group = 0;
  while (place >= group_sizes[group]) place -= group_sizes[group++];
  return group;
}

int Layout::lanes(int group) const {
  const auto groups = static_cast<int>(group_sizes.size());
  if (group == groups) return 0;
  if (group_sizes[group] > 1) return 1;
  const int runs_per_group = (static_cast<int>(runs.size()) + groups - 1) / groups;
  return std::max(1, std::min(runs_per_group, resources.runs_per_rank));
}

std::vector<RunId> Layout::queue(int group, int lane) const {
  const int size = group_sizes[group];
  const auto peers = std::ranges::count(group_sizes, size);
  const auto own_turn =
      lane * peers + std::count(group_sizes.begin(), group_sizes.begin() + group, size);
  std::vector<RunId> ids;
  std::ptrdiff_t turn = 0;
  for (const PlannedRun& run : runs) {
    if (run.group_size != size) continue;
    if (turn == own_turn || turn >= lanes(group) * peers) ids.push_back(run.id);
    ++turn;
  }
  return ids;
}

int Layout::total_lanes() const {
  int total = 0;
  for (int group = 0; group < std::ssize(group_sizes); ++group) total += lanes(group);
  return total;
}

std::string Layout::describe() const {
  std::string text =
      fmt::format("{} on {}, in {} of ", count_of(runs.size(), "run"),
                  count_of(resources.ranks, "rank"), count_of(group_sizes.size(), "group"));
  if (group_sizes.back() < group_sizes.front()) text += fmt::format("{} or ", group_sizes.back());
  text += std::to_string(group_sizes.front());
  if (const int most = lanes(static_cast<int>(group_sizes.size()) - 1); most > 1) {
    text += fmt::format(", {} runs at once on a rank", most);
  }
  if (!resources.spare_ranks.empty()) {
    text += fmt::format(", with {} idle for want of a GPU",
                        count_of(resources.spare_ranks.size(), "rank"));
  }
  return text;
}

Layout plan_layout(std::vector<PlannedRun> runs, const Resources& resources) {
  std::ranges::stable_sort(runs, std::greater(), &PlannedRun::cost);
  const int ranks = resources.ranks - static_cast<int>(resources.spare_ranks.size());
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
