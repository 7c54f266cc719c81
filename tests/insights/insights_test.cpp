#include "base/random.hpp"
#include "insights/calendar.hpp"
#include "insights/ledger.hpp"
#include "insights/trends.hpp"
#include "support/scratch.hpp"

namespace kan::insights {
namespace {

using testing::ElementsAre;
using testing::Field;

/// A review of one passage, with aspects at these places.
ReadReview naming(const std::string& text, const std::vector<Stretch>& places, double lean = 1) {
  ReadReview review{.text = text, .opinions = {{}}};
  review.reading.passages = {{.place = {0, text.size()}}};
  for (const Stretch& place : places)
    review.opinions[0].push_back(
        {{.text = std::string(place.of(text)), .place = place, .sentence = {0, text.size()}},
         lean});
  return review;
}

ReadReview only(const std::string& aspect) { return naming(aspect, {{0, aspect.size()}}); }

Findings counted(const std::vector<ReadReview>& reviews, const Names& topics = {}) {
  Ledger ledger("r", {});
  for (const ReadReview& review : reviews) ledger.survey(review);
  ledger.settle(Themes::of_task(topics));
  for (const ReadReview& review : reviews) ledger.count(review);
  return std::move(ledger).finish();
}

TEST(Insights, TheIntervalIsWilsons) {
  // Newcombe (1998), table 2.
  const Count count{263, 0, 81, 263};
  EXPECT_NEAR(count.interval().low, 0.2553, 5e-5);
  EXPECT_NEAR(count.interval().high, 0.3662, 5e-5);
}

TEST(Insights, SpellingsAndSynonymsAreOneAspect) {
  std::vector<ReadReview> reviews;
  for (const char* aspect : {"battery", "battery", "Batteries", "battery life", "batery", "screen",
                             "screen", "display", "bread", "break"})
    reviews.push_back(only(aspect));
  const Findings findings = counted(reviews);
  ASSERT_EQ(findings.aspects.size(), 4);
  EXPECT_EQ(findings.aspects[0].name, "battery");
  EXPECT_EQ(findings.aspects[0].count.mentions, 5);
  EXPECT_THAT(findings.aspects[1].spellings, ElementsAre("display"));
}

TEST(Insights, AWordOfItsOwnIsNoSlipAndAListedOneTakesInNoOther) {
  std::vector<ReadReview> reviews{only("water"), only("sound"), only("audio")};
  reviews[0].opinions[0][0].mention.is_in_vocabulary = true;
  reviews[1].opinions[0][0].mention.listed_as = "sound";
  for (const char* aspect : {"waiter", "beach", "bleach"})
    reviews.insert(reviews.end(), 9, only(aspect));
  EXPECT_EQ(counted(reviews).aspects.size(), 6);
}

TEST(Insights, WhatAComplaintIsIsAnAspectButNotWhatAThingIsLike) {
  const Findings findings =
      counted({naming("My complaint is noise", {{16, 21}}), naming("Worst was parking", {{10, 17}}),
               naming("Bed was cold and damp", {{0, 3}, {8, 12}, {17, 21}})});
  EXPECT_THAT(findings.aspects,
              ElementsAre(Field(&Subject::name, "bed"), Field(&Subject::name, "noise"),
                          Field(&Subject::name, "parking")));
}

TEST(Insights, ALongNameOfAGroupIsCutBetweenCharacters) {
  EXPECT_EQ(counted({{.record = {.group = std::string(199, 'a') + "éé"}}}).groups.at(0).name,
            std::string(199, 'a') + "é");
}

TEST(Insights, RareTermsAreForgottenAndSaidToBeLeftOut) {
  std::vector<ReadReview> reviews;
  Random random(Key(2));
  for (int i = 0; i < 13'000; ++i) {
    std::string word;
    while (word.size() < 4) word += static_cast<char>('a' + random.below(18));
    reviews.push_back(only(i % 100 == 0 ? "food" : word + std::to_string(i)));
  }
  const Findings findings = counted(reviews);
  ASSERT_THAT(findings.aspects, ElementsAre(Field(&Subject::name, "food")));
  EXPECT_EQ(findings.aspects[0].count.positive, 130);
  EXPECT_THAT(findings.warnings,
              testing::Contains(testing::HasSubstr("leaves out 11371 mentions")));
}

TEST(Insights, TheStarsLostToAllThemesAddUpToTheGapFromContentReviews) {
  const auto rated = [](double stars, const std::vector<int>& topics) {
    const Side side = topics.empty() ? Side::praise : Side::complaint;
    return ReadReview{.text = "a",
                      .stars = stars,
                      .reading = {.side = side, .passages = {{{0, 1}, side, 1, {1}, topics}}},
                      .opinions = {{}}};
  };
  const Findings findings =
      counted({rated(5, {}), rated(4, {}), rated(1, {1}), rated(2, {0, 1})}, {"slow", "rude"});
  EXPECT_EQ(findings.themes[0].name, "rude");
  EXPECT_DOUBLE_EQ(findings.themes[0].stars_lost, (3.5 + 2.5 / 2) / 4);
  EXPECT_DOUBLE_EQ(findings.themes[0].stars_lost + findings.themes[1].stars_lost, 4.5 - 3);
  EXPECT_DOUBLE_EQ(findings.themes[0].count.complaint_share(), 0.5);
}

Findings settled(DateOrder order, const Names& dates, const Window& window = {}) {
  Calendar calendar(order, window);
  for (const std::string& date : dates) calendar.add(date, 1);
  Findings findings;
  calendar.settle("r", findings);
  return findings;
}

TEST(Calendar, DatesAreReadInTheOrderThatTheFileOrItsOwnerShows) {
  using namespace std::chrono;
  constexpr DateOrder any = DateOrder::automatic;
  EXPECT_EQ(settled(any, {"03.04.2024", "03.05.2024"}).middle, Day(2024y / May / 3));
  EXPECT_EQ(settled(any, {"03.04.2024", "03.14.2024"}).middle, Day(2024y / March / 14));
  EXPECT_EQ(settled(DateOrder::month_first, {"03.04.2024", "03.05.2024"}).middle,
            Day(2024y / March / 5));
  EXPECT_EQ(settled(any, {"14-03-24", "18-03-24"}).middle, Day(2024y / March / 18));
  EXPECT_THAT(settled(any, {"24-03-14", "24-03-18"}).warnings,
              ElementsAre(testing::HasSubstr("start with the year")));
  EXPECT_THAT(settled(any, {"1970-01-01", "2024-03-01", "2024-03-04"}).periods, testing::SizeIs(2));
}

TEST(Calendar, PeriodsWidenUntilTheyHoldEnoughAndTheLastIsComparedWithTheOneBefore) {
  using namespace std::chrono;
  const auto year_with = [](int each_month) {
    Names dates;
    for (int i = 0; i < 12 * each_month; ++i)
      dates.push_back(fmt::format("2025-{}-{}", 1 + i % 12, 1 + i / 12 % 28));
    return dates;
  };
  EXPECT_EQ(settled(DateOrder::automatic, year_with(20)).period_name, "quarter");
  EXPECT_EQ(settled(DateOrder::automatic, year_with(60)).period_name, "month");
  const Findings findings = settled(DateOrder::automatic, year_with(20),
                                    {.until = 2025y / August / 9, .compare = "quarter"});
  EXPECT_EQ(std::pair(findings.earlier_from, findings.middle.value_or(Day())),
            std::pair(Day(2025y / April / 1), Day(2025y / July / 1)));
  EXPECT_THAT([] { settled(DateOrder::automatic, {""}, {.compare = "month"}); },
              test::refuses("no dates"));
}

/// Two branches at steady shares of complaints, of which the better one has the newer reviews. Only
/// the first theme may change, by `planted`.
Findings simulated(int seed, double planted) {
  Random random{Key(seed)};
  Findings findings{.themes = std::vector<Subject>(6), .groups = std::vector<Group>(2)};
  for (int review = 0; review < 400; ++review) {
    const int group = review % 2;
    const auto half = static_cast<std::int8_t>(random.uniform() < (group == 0 ? 0.2 : 0.8) ? 1 : 0);
    const Cell cell{group, half, half};
    const double share = group == 0 ? 0.59 : 0.12;
    const bool complains = random.uniform() < share;
    findings.overall.cells[cell].add(complains ? -1 : 1,
                                     complains ? 1 + random.below(2) : 4 + random.below(2));
    for (double more = planted * half; Subject& theme : findings.themes) {
      if (random.uniform() < share / 3 + std::exchange(more, 0)) theme.cells[cell].add(-1, 0);
    }
  }
  find_trends(findings);
  return findings;
}

TEST(Trends, FalseVerdictsStayAtTheirRateWhenTheMixOfGroupsChangesAndRealOnesAreFound) {
  constexpr int files = 300;
  int with_false_verdict = 0;
  int found = 0;
  double plotted_fall = 0;
  for (int seed = 0; seed < files; ++seed) {
    const Findings steady = simulated(seed, 0);
    ASSERT_GT(steady.overall.earlier.complaint_share(),
              steady.overall.later.complaint_share() + 0.1);
    const bool has_verdict =
        steady.overall.trend.change != Change::unclear || steady.stars.change != Change::unclear ||
        std::ranges::any_of(steady.themes,
                            [](auto& theme) { return theme.trend.change != Change::unclear; });
    with_false_verdict += has_verdict ? 1 : 0;
    plotted_fall += (steady.overall.periods.at(0).complaint_share -
                     steady.overall.periods.at(1).complaint_share) /
                    files;
    found += simulated(seed, 0.25).themes[0].trend.change == Change::worse ? 1 : 0;
  }
  EXPECT_LE(with_false_verdict, 0.05 * files);
  EXPECT_NEAR(plotted_fall, 0, 0.01);
  EXPECT_GE(found, 0.9 * files);
}

}  // namespace
}  // namespace kan::insights
