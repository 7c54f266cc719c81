#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/balance.hpp"
#include "base/hash.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

TEST(Random, NormalDrawsHaveTheNormalsMoments) {
  constexpr int draws = 100'000;
  Random random(Key(3));
  std::array<double, 5> moments{};
  for (int i = 0; i < draws; ++i) {
    const double value = random.normal();
    for (int power = 1; power <= 4; ++power) moments.at(power) += std::pow(value, power) / draws;
  }
  EXPECT_NEAR(moments[1], 0, 0.015);
  EXPECT_NEAR(moments[2], 1, 0.02);
  EXPECT_NEAR(moments[4], 3, 0.15);
}

TEST(Random, PermutationsAreEquallyLikely) {
  std::map<std::vector<int>, int> counts;
  for (int i = 0; i < 6000; ++i) ++counts[Random(Key().with(i)).permutation(3)];
  ASSERT_EQ(counts.size(), 6);
  for (const auto& entry : counts) EXPECT_NEAR(entry.second, 1000, 120);
}

TEST(Random, KeysDependOnEveryPartAndItsPlace) {
  EXPECT_NE(Key(1).with(2).value(), Key(2).with(1).value());
  EXPECT_NE(Key().with(1).with(2).value(), Key().with(2).with(1).value());
  EXPECT_NE(Key().with("ac").value(), Key().with("mcl").value());
}

TEST(Hasher, IsXxh3AndKeepsPiecesApart) {
  EXPECT_EQ(Hasher().add("").hex(), "2d06800538d394c2");  // the published hash of no bytes
  EXPECT_NE(Hasher().add("ab").add("c").value(), Hasher().add("a").add("bc").value());
}

TEST(Balance, DealsEachItemOnceAndEvenly) {
  Random random(Key(4));
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<int> weights(random.below(70));
    for (int& weight : weights) weight = 1 + random.below(240);
    std::vector<int> dealt;
    std::vector<int> loads;
    for (const auto& list : balance(weights, 1 + random.below(9))) {
      ASSERT_TRUE(std::ranges::is_sorted(list, std::greater(), [&](int i) { return weights[i]; }));
      loads.push_back(0);
      for (const int item : list) loads.back() += weights[item];
      dealt.insert(dealt.end(), list.begin(), list.end());
    }
    std::vector<int> all(weights.size());
    std::iota(all.begin(), all.end(), 0);
    ASSERT_THAT(dealt, testing::UnorderedElementsAreArray(all));
    ASSERT_LE(std::ranges::max(loads) - std::ranges::min(loads), 240);
  }
}

TEST(Text, OutsideTextCannotDriveATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\xff é\n"), "a\\x1b[2J\\xff é\\x0a");
  EXPECT_EQ(format_table({{"é", "1"}, {"\tb", "22"}}), "é       1\n\\x09b  22\n");
}

TEST(Text, DurationsReadAtAGlance) {
  EXPECT_EQ(duration(41.7), "42s");
  EXPECT_EQ(duration(425), "7m05s");
  EXPECT_EQ(duration(12'030), "3h20m");
}

TEST(PendingFile, ReplacesItsTargetOnlyOnCommit) {
  const test::Scratch scratch;
  const Path target = scratch.write("file", "old");
  PendingFile(target).write("abandoned");
  EXPECT_EQ(read_file(target), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);

  PendingFile pending(target);
  pending.write("new");
  pending.commit(scratch / "backup");
  EXPECT_EQ(read_file(target), "new");
  EXPECT_EQ(read_file(scratch / "backup"), "old");
}

}  // namespace
}  // namespace kan
