#include "tables/near_labels.hpp"

#include <gtest/gtest.h>

namespace kan {
namespace {

TEST(NearLabels, ARareSlipOfTypingIsNear) {
  for (const auto& [slip, meant] : {std::pair{"postive", "positive"},
                                    {"posittve", "Positive"},
                                    {"negatvie", "negative"},
                                    {"biling", "billing"},
                                    {"spma", "spam"},
                                    {"bugs", "bug"},
                                    {"qualite", "qualit\u00e9"}})
    EXPECT_TRUE(is_near_spelling({slip, 2}, {meant, 20})) << slip;
  EXPECT_TRUE(is_near_spelling({"retruns", 2}, {"returns", 4}));
}

TEST(NearLabels, AnotherWayToWriteAClassIsNearHoweverCommon) {
  for (const auto& [other, meant] : {std::pair{"very_good", "Very good"},
                                     {"good.", "good"},
                                     {"pos", "positive"},
                                     {"postive", "positive"}})
    EXPECT_TRUE(is_near_spelling({other, 20}, {meant, 20})) << other;
}

TEST(NearLabels, ClassesThatOnlyLookAlikeAreNot) {
  for (const auto& [one, other] : {std::pair{"negative", "positive"},
                                   {"neutral", "negative"},
                                   {"neu", "neg"},
                                   {"irrelevant", "relevant"},
                                   {"female", "male"},
                                   {"ham", "spam"},
                                   {"topic12", "topic1"},
                                   {"type_a", "type_b"},
                                   {"A-", "A"},
                                   {"C++", "C"},
                                   {"+", "-"},
                                   {"10", "1"},
                                   {"\u975e\u5e38\u597d", "\u975e\u5e38\u5dee"}})
    EXPECT_FALSE(is_near_spelling({one, 2}, {other, 20})) << one;
  EXPECT_FALSE(is_near_spelling({"cars", 15}, {"cats", 20}));
  EXPECT_FALSE(is_near_spelling({"scam", 10}, {"spam", 40}));
}

}  // namespace
}  // namespace kan
