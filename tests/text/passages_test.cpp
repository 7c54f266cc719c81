#include "text/passages.hpp"

#include <array>

#include "base/random.hpp"
#include "base/text.hpp"
#include "encoder/tokenizers/untokenise.hpp"
#include "support/scratch.hpp"
#include "tables/dates.hpp"
#include "tables/label_meaning.hpp"
#include "text/tokenizer.hpp"

namespace kan {
namespace {

using testing::ElementsAre;

std::vector<std::string_view> spelled(const std::vector<Stretch>& places, std::string_view text) {
  std::vector<std::string_view> found(places.size());
  std::ranges::transform(places, found.begin(),
                         [&](const Stretch& place) { return place.of(text); });
  return found;
}

TEST(Passages, SentencesEndWherePeopleEndThem) {
  const std::string_view text = "Dr. No paid 3.50!! It broke.The end\nNext 好。不";
  EXPECT_THAT(spelled(sentences_in(text), text),
              ElementsAre("Dr. No paid 3.50!!", "It broke.", "The end", "Next 好。", "不"));
}

TEST(Passages, AnAspectIsFoundInAnyCaseOrEnding) {
  const std::string_view text = "Because the USE of Écrans and batteries";
  EXPECT_EQ(places_of(" use", text)[0].begin, 12);
  EXPECT_THAT(spelled(places_of("écran", text), text), ElementsAre("Écrans"));
  EXPECT_EQ(places_of("bar", "The bartender, not the bar")[0].begin, 23);
  EXPECT_EQ(places_of("bed", "The bedroom, not the beds")[0].begin, 21);
  EXPECT_EQ(places_of("batteries", "Batter the battery")[0].begin, 11);
  EXPECT_EQ(places_of("wi fi", "Wine and wi fi")[0].begin, 9);
  EXPECT_EQ(places_of("屏幕", "好的屏幕")[0].begin, 6);
  EXPECT_THAT(spelled(places_of("battery life", text), text), ElementsAre("batte"));
  EXPECT_THAT(places_of("price", text), ElementsAre());
  for (const auto& [one, other] : {std::pair{"Batteries", "battery"},
                                   {"Wi-Fi", "wifi"},
                                   {"dishes", "dish"},
                                   {"lenses", "lens"},
                                   {"buses", "bus"},
                                   {"bookshelves", "bookshelf"},
                                   {"quiches", "quiche"},
                                   {"cookies", "cookie"}})
    EXPECT_EQ(aspect_key(one), aspect_key(other));
}

TEST(Passages, MarkupIsNoWord) {
  EXPECT_EQ(tokenize("Good<br /><br />[[VIDEOID:1a2b]]buy.\\nReally</p>"),
            tokenize("Good buy. Really"));
  EXPECT_EQ(untokenise("I <3 it, a <b and c> d").text, "I <3 it, a <b and c> d");
}

TEST(Fuzz, AnyTextIsCutWithoutLossAndReadWithoutHarm) {
  constexpr std::array pieces{
      ".",    "!",   " ",   "\n",  "Mr",         "a",      "B",           "。",   "é",
      "\xff", "<br", ">",   "\\n", "[[VIDEOID:", "]]",     "/",           ":",    "12",
      "2024", "-",   "mar", " +",  "★",          " stars", "99999999999", "&amp;"};
  for (int round = 0; round < 3000; ++round) {
    Random random(Key(5).with(round));
    std::string text;
    for (int i = random.below(round % 20 == 0 ? 600 : 12); i > 0; --i)
      text += pieces.at(random.below(pieces.size()));
    std::size_t end = 0;
    for (const Stretch& sentence : sentences_in(text)) {
      ASSERT_TRUE(sentence.begin >= end && sentence.end > sentence.begin &&
                  sentence.end <= sentence.begin + 503)
          << printable(text);
      ASSERT_EQ(trim(text.substr(end, sentence.begin - end)), "") << printable(text);
      end = sentence.end;
    }
    ASSERT_EQ(trim(text.substr(end)), "") << printable(text);
    const auto [plain, origins] = untokenise(text);
    ASSERT_TRUE(origins.size() == plain.size() + 1 && std::ranges::is_sorted(origins))
        << printable(text);
    for (const Stretch& place : places_of("mr é", text)) ASSERT_LE(place.end, text.size());
    ASSERT_GE(read_date(text).day_first.value_or(Day()), Day()) << printable(text);
    ASSERT_FALSE(std::isnan(meaning_of(text).first)) << printable(text);
  }
}

}  // namespace
}  // namespace kan
