#include <numeric>
#include <set>

#include "experiment/layout.hpp"
#include "experiment/metrics.hpp"
#include "experiment/orders.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

using testing::ElementsAre;

std::vector<PlannedRun> equal_runs(int count) {
  std::vector<PlannedRun> runs(count);
  for (int i = 0; i < count; ++i) runs[i].id = {"kan", i};
  return runs;
}

TEST(Layout, ChoosesWhatFinishesFirst) {
  EXPECT_THAT(plan_layout(equal_runs(1), {8}).group_sizes, ElementsAre(8));
  EXPECT_THAT(plan_layout(equal_runs(4), {8}).group_sizes, ElementsAre(2, 2, 2, 2));
  EXPECT_EQ(plan_layout(equal_runs(8), {8}).group_sizes, std::vector(8, 1));
  // Ten runs one to a rank would take two rounds.
  EXPECT_LT(plan_layout(equal_runs(10), {8}).group_sizes.size(), 8);
}

TEST(Layout, GpusRunSeveralEachInsteadOfSharding) {
  const Layout layout =
      plan_layout(equal_runs(10), {.ranks = 8, .sharding_overhead = 1.2, .runs_per_rank = 10});
  EXPECT_EQ(layout.describe(), "10 runs on 8 ranks, in 8 groups of 1, 2 runs at once on a rank");
}

TEST(Layout, EveryCardStartsARunBeforeAnyTakesASecond) {
  const Layout layout = plan_layout(equal_runs(5), {4, 0, 1.2, 2, {1, 3}});
  EXPECT_THAT(layout.describe(), testing::HasSubstr("2 ranks idle"));
  EXPECT_EQ(layout.group_of(2), 1);
  EXPECT_EQ(layout.lanes(layout.group_of(3)), 0);
  EXPECT_THAT(layout.queue(1, 0), ElementsAre(RunId{"kan", 1}, RunId{"kan", 4}));
  EXPECT_THAT(layout.queue(0, 1), ElementsAre(RunId{"kan", 2}, RunId{"kan", 4}));
}

TEST(Layout, EveryRankAndRunHasAPlace) {
  Random random(Key(9));
  for (int trial = 0; trial < 300; ++trial) {
    auto runs = equal_runs(1 + random.below(30));
    for (PlannedRun& run : runs) run.cost = random.uniform(1, 3);
    const Resources resources{1 + random.below(40), random.below(6)};
    const Layout layout = plan_layout(runs, resources);
    const auto& sizes = layout.group_sizes;
    ASSERT_EQ(std::reduce(sizes.begin(), sizes.end()), resources.ranks);
    ASSERT_LE(std::ranges::max(sizes) - std::ranges::min(sizes), 1);
    ASSERT_TRUE(resources.group_size == 0 || sizes[0] <= resources.group_size);
    ASSERT_EQ(layout.group_of(resources.ranks - 1), sizes.size() - 1);
    ASSERT_EQ(layout.runs.size(), runs.size());
    std::set<RunId> queued;
    for (int group = 0; group < std::ssize(sizes); ++group) {
      for (const RunId& id : layout.queue(group, 0)) queued.insert(id);
    }
    ASSERT_EQ(queued.size(), runs.size());
  }
}

TEST(Orders, TenSequencesEndOnTenTasks) {
  Names tasks;
  for (int i = 0; i < 24; ++i) tasks.push_back(std::to_string(i));
  for (int seed = 0; seed < 20; ++seed) {
    std::set<std::string> lasts;
    for (int sequence = 0; sequence < 10; ++sequence) {
      const Names order = random_order(tasks, seed, sequence);
      ASSERT_THAT(order, testing::UnorderedElementsAreArray(tasks));
      ASSERT_NE(order, random_order(tasks, seed + 1, sequence));
      lasts.insert(order.back());
    }
    ASSERT_EQ(lasts.size(), 10);
  }
}

TEST(Metrics, MatchAWorkedExample) {
  const AccuracyMatrix r{{0.8}, {0.9, 0.6}, {0.7, 0.65, 0.75}};
  EXPECT_NEAR(forward_accuracy(r, 2), 0.7, 1e-12);
  EXPECT_NEAR(backward_accuracy(r, 2), 0.75, 1e-12);
  EXPECT_NEAR(backward_accuracy(r, 3), 0.7, 1e-12);
  EXPECT_NEAR(backward_transfer(r), -0.025, 1e-12);
  EXPECT_NEAR(forgetting(r), 0.1, 1e-12);
  EXPECT_EQ(forgetting({{0.8}}), 0);
}

}  // namespace
}  // namespace kan
