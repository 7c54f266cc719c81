#include "gru/best/polarity.hpp"

#include <cmath>
#include <map>

#include "support/scratch.hpp"

namespace kan {
namespace {

TEST(BucketTable, BehavesLikeAMapAndSurvivesSaving) {
  Random random(Key(3));
  BucketTable table(2);
  std::map<std::uint32_t, float> expected;
  for (int round = 0; round < 5; ++round) {
    std::vector<std::uint32_t> buckets{(1U << BucketTable::bits) - 1};
    for (int bucket = 999; bucket >= 0; bucket -= 1 + random.below(9))
      buckets.insert(buckets.begin(), bucket);
    table.include(buckets);
    for (const std::uint32_t bucket : buckets) table.row(bucket)[1] = ++expected[bucket];
    State saved = table.save();
    table = BucketTable(saved, 2);
  }
  EXPECT_EQ(table.rows(), expected.size());
  for (const auto& [bucket, count] : expected)
    EXPECT_THAT(table.find(bucket), testing::ElementsAre(0, count));
  EXPECT_TRUE(table.find(1000).empty());
  State saved = table.save();
  EXPECT_THAT([&] { BucketTable(saved, 3); }, test::refuses("do not fit"));
}

/// One-word reviews: `positives` in ten of those with word `first` are positive, and as many with
/// the next word negative.
struct TaskUpdate {
  TaskUpdate(std::uint32_t first, std::uint32_t positives) {
    for (std::uint32_t i = 0; i < 2000; ++i) {
      reviews.emplace_back(std::vector{first + i % 2});
      positive.push_back((i / 2 % 10 < positives) == (i % 2 == 0));
    }
  }
  std::vector<Ngrams> reviews;
  std::vector<bool> positive;
};

TEST(Polarity, FindsTheLogOddsAndKeepsThemThroughOtherTasks) {
  Polarity polarity;
  const TaskUpdate first(1, 8);
  const float bias = polarity.learn(first.reviews, first.positive, Key());
  const float score = polarity.score(first.reviews[0]);
  // Reviews that repeat with both labels are the hardest case for a few passes of descent.
  EXPECT_NEAR((score - polarity.score(first.reviews[1])) / 2, std::log(0.8 / 0.2), 0.5);
  EXPECT_NEAR(bias, 0, 0.2);

  const TaskUpdate unrelated(7, 1);
  polarity.learn(unrelated.reviews, unrelated.positive, Key());
  EXPECT_NEAR(polarity.score(first.reviews[0]), score, 1e-4);

  // Without the prior, a task that shows no lean would wipe the weight out.
  const TaskUpdate neutral(1, 5);
  polarity = Polarity(polarity.save());
  polarity.learn(neutral.reviews, neutral.positive, Key());
  EXPECT_THAT(polarity.score(first.reviews[0]) / score,
              testing::AllOf(testing::Gt(0.1), testing::Lt(0.7)));
}

}  // namespace
}  // namespace kan
