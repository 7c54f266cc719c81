#include "base/random.hpp"
#include "insights/ledger.hpp"
#include "support/scratch.hpp"

namespace kan::insights {
namespace {

using testing::ElementsAre;
using testing::Field;

/// A review that is nothing but one aspect.
void mention(Ledger& ledger, const std::string& aspect, double lean, double confidence = 0.9,
             const char* date = "") {
  const Stretch all{0, aspect.size()};
  ledger.add({.text = aspect, .date = date},
             std::vector<AspectOpinion>{{.place = all,
                                         .sentence = all,
                                         .confidence = confidence,
                                         .lean = lean,
                                         .is_sure = confidence > 0.25}});
}

TEST(Insights, TheIntervalIsWilsons) {
  // Newcombe (1998), table 2.
  const Count count{263, 0, 81};
  EXPECT_NEAR(count.interval().low, 0.2553, 5e-5);
  EXPECT_NEAR(count.interval().high, 0.3662, 5e-5);
}

TEST(Insights, SpellingsAndSynonymsAreOneAspect) {
  Ledger ledger("r", DateOrder::automatic);
  for (const char* aspect : {"battery", "battery", "Batteries", "battery life", "batery", "screen",
                             "screen", "display", "bread", "break"})
    mention(ledger, aspect, 1);
  const Findings findings = std::move(ledger).finish();
  ASSERT_EQ(findings.aspects.size(), 4);
  EXPECT_EQ(findings.aspects[0].name, "battery");
  EXPECT_EQ(findings.aspects[0].count.mentions, 5);
  EXPECT_THAT(findings.aspects[1].spellings, ElementsAre("display"));
}

TEST(Insights, AWordOfItsOwnIsNoSlipAndAListedOneTakesInNoOther) {
  Ledger ledger("r", DateOrder::automatic);
  for (int i = 0; i < 9; ++i) {
    for (const char* aspect : {"waiter", "beach", "bleach"}) mention(ledger, aspect, 1);
  }
  const Stretch all{0, 5};
  ledger.add({.text = "water"}, std::vector<AspectOpinion>{{"", all, all, 0.9, -1, {}, true}});
  ledger.add({.text = "sound"}, std::vector<AspectOpinion>{{"sound", all, all, 1, -1}});
  mention(ledger, "audio", 1);
  EXPECT_EQ(std::move(ledger).finish().aspects.size(), 6);
}

TEST(Insights, WhatAComplaintIsIsAnAspect) {
  Ledger ledger("r", DateOrder::automatic);
  ledger.add({.text = "My complaint is noise"},
             std::vector<AspectOpinion>{{"", {16, 21}, {0, 21}, 0.9, -1}});
  ledger.add({.text = "Worst was parking"},
             std::vector<AspectOpinion>{{"", {10, 17}, {0, 17}, 0.9, -1}});
  EXPECT_EQ(std::move(ledger).finish().aspects.size(), 2);
}

TEST(Insights, DatesAreReadInTheOrderThatTheFileOrItsOwnerShows) {
  using namespace std::chrono;
  const auto settled = [](DateOrder order, std::initializer_list<const char*> dates) {
    Ledger ledger("r", order);
    for (const char* date : dates) mention(ledger, "food", 1, 0.9, date);
    return std::move(ledger).finish();
  };
  constexpr DateOrder any = DateOrder::automatic;
  EXPECT_EQ(settled(any, {"03.04.2024", "03.05.2024"}).middle, Day(2024y / May / 3));
  EXPECT_EQ(settled(any, {"03.04.2024", "03.14.2024"}).middle, Day(2024y / March / 14));
  EXPECT_EQ(settled(DateOrder::month_first, {"03.04.2024", "03.05.2024"}).middle,
            Day(2024y / March / 5));
  EXPECT_EQ(settled(any, {"14-03-24", "18-03-24"}).middle, Day(2024y / March / 18));
  EXPECT_THAT(settled(any, {"24-03-14", "24-03-18"}).warnings,
              ElementsAre(testing::HasSubstr("start with the year")));
  EXPECT_EQ(settled(any, {"1970-01-01", "2024-03-01", "2024-03-04"}).periods.size(), 4);
}

TEST(Insights, ALongNameOfAGroupIsCutBetweenCharacters) {
  Ledger ledger("r", DateOrder::automatic);
  ledger.add({.text = "a", .group = std::string(199, 'a') + "éé"}, {});
  EXPECT_EQ(std::move(ledger).finish().groups.at(0).name, std::string(199, 'a') + "é");
}

TEST(Insights, FrequencyVouchesForDoubtfulMentionsAndRareTermsAreForgotten) {
  Ledger ledger("r", DateOrder::automatic);
  for (int i = 0; i < 30'000; ++i) {
    mention(ledger, fmt::format("x{}", i), 1, 0.1);
    if (i % 100 == 0) mention(ledger, "food", -1, i % 300 == 0 ? 0.5 : 0.1);
  }
  const Findings findings = std::move(ledger).finish();
  ASSERT_THAT(findings.aspects, ElementsAre(Field(&Aspect::name, "food")));
  EXPECT_EQ(findings.aspects[0].count.negative, 300);
}

TEST(Insights, TermsBeyondTheLimitAreSaidToBeLeftOut) {
  Random random(Key(2));
  Ledger ledger("r", DateOrder::automatic);
  for (std::size_t term = 0; term < Terms::most_grouped + 20; ++term) {
    std::string word;
    while (word.size() < 10) word += static_cast<char>('a' + random.below(18));
    for (int time = 0; time < 2; ++time) mention(ledger, word, 1);
  }
  EXPECT_THAT(std::move(ledger).finish().warnings,
              testing::Contains(testing::HasSubstr("leaves out 40 mentions")));
}

TEST(Insights, AWordThatSaysWhatThingsAreLikeIsNoAspect) {
  Ledger ledger("r", DateOrder::automatic);
  const Stretch all{0, 21};
  ledger.add(
      {.text = "Bed was cold and damp"},
      std::vector<AspectOpinion>{
          {"", {0, 3}, all, 0.9, -1}, {"", {8, 12}, all, 0.9, -1}, {"", {17, 21}, all, 0.9, -1}});
  EXPECT_THAT(std::move(ledger).finish().aspects, ElementsAre(Field(&Aspect::name, "bed")));
}

TEST(Insights, ARealChangeIsFlaggedAndChanceIsNot) {
  Random random(Key(1));
  Ledger ledger("r", DateOrder::automatic);
  for (int i = 0; i < 200; ++i) {
    const bool late = i >= 100;
    const char* const date = late ? "13/09/2024" : "02/01/2024";
    mention(ledger, "wifi", random.uniform() < (late ? 0.7 : 0.2) ? -1 : 1, 0.9, date);
    for (char other = 'a'; other <= 'z'; ++other)
      mention(ledger, {other}, random.uniform() - 0.4, 0.9, date);
  }
  const Findings findings = std::move(ledger).finish();
  EXPECT_EQ(findings.periods.size(), 9);
  for (const Aspect& aspect : findings.aspects)
    EXPECT_EQ(aspect.later.change, aspect.name == "wifi" ? Change::worse : Change::unclear)
        << aspect.name;
}

}  // namespace
}  // namespace kan::insights
