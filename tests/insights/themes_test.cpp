#include "insights/themes.hpp"

#include <ranges>
#include "base/random.hpp"
#include "insights/naming.hpp"
#include "insights/store.hpp"
#include "support/scratch.hpp"

namespace kan::insights {
namespace {

TEST(Themes, TheirNumberFollowsTheData) {
  for (const std::size_t groups : {3, 7}) {
    Random random{Key(groups)};
    std::vector<Direction> vectors;
    for (std::size_t i = 0; i < 40 * groups; ++i) {
      Direction vector(32);
      for (float& value : vector) value = static_cast<float>(random.normal());
      vector[i % groups] += 8;
      vectors.push_back(away_from(std::move(vector)));
    }
    const std::vector<Direction> centres = find_centres(vectors, 12);
    ASSERT_EQ(centres.size(), groups);
    for (std::size_t i = groups; i < vectors.size(); ++i)
      ASSERT_EQ(nearest_of(centres, vectors[i]).index,
                nearest_of(centres, vectors[i % groups]).index);
  }
}

TEST(Themes, TheirPhrasesAreWholeAndTellingAndHaveNoHandle) {
  const std::vector<std::vector<std::string_view>> themes{
      {"@Acme the app crashes on login, again", "Acme app crashes on login!",
       "@Acme it crashes http://a.example/b"},
      {"@Acme the refund never came", "Acme app is fine but no refund",
       "I did n't get a refund from Acme"}};
  const auto phrases = telling_phrases(themes);
  EXPECT_THAT(phrases[0][0].text, testing::EndsWith("crashes on login"));
  EXPECT_THAT(phrases[1][0].text, testing::HasSubstr("refund"));
  for (const Phrase& phrase : phrases | std::views::join)
    EXPECT_THAT(phrase.text, testing::Not(testing::ContainsRegex("@|http|example|^get a refund")));
}

TEST(Themes, AListIsReadAsPeopleSaveIt) {
  const test::Scratch scratch;
  for (const auto& [name, bytes] :
       {std::pair{"a.txt", "# ours\nFood, drink\n\n- Waits: slow, late\n"},
        {"a.csv", "\xef\xbb\xbfTheme;Description\r\n\"Food, drink\";\r\nWaits;slow, late\r\n"}}) {
    EXPECT_THAT(read_theme_list(scratch.write(name, bytes)),
                testing::ElementsAre(testing::FieldsAre("Food, drink", ""),
                                     testing::FieldsAre("Waits", "slow, late")));
  }
  EXPECT_THAT([&] { read_theme_list(scratch.write("b.txt", "Food\nfood: taste\n")); },
              test::refuses("b.txt:2"));
  EXPECT_THAT([&] { read_theme_list(scratch.write("c.txt", "\n")); }, test::refuses("no theme"));
}

TEST(Fuzz, AnyBytesGivePhrasesAndADamagedStoreLosesOnlyReadings) {
  const test::Scratch scratch;
  const std::array parts{"slow", " ",  "@",    "http", "'",   " ' ",
                         "-",    "好", "\xff", ".",    "but", "n't"};
  for (int seed = 0; seed < 100; ++seed) {
    Random random{Key(seed)};
    std::string text;
    for (int i = random.below(14); i > 0; --i) text += parts[random.below(parts.size())];
    const std::vector<std::vector<std::string_view>> themes{{text, text}};
    const auto phrases = telling_phrases(themes);
    for (const Phrase& phrase : phrases[0]) ASSERT_FALSE(phrase.text.empty());

    const std::string name = std::to_string(seed);
    for (const char* own : {"a", "b"})
      ReadingStore(scratch.path(), name).add(own, {.is_judged = true, .language = own});
    std::string bytes = read_file(scratch.path() / (name + ".readings"));
    char& byte = bytes[random.below(bytes.size())];
    byte = static_cast<char>(byte ^ (1 << random.below(7)));
    scratch.write(name + ".readings", bytes.substr(0, bytes.size() - random.below(2)));
    const ReadingStore store(scratch.path(), name);
    ASSERT_FALSE(store.has("b"));
    ASSERT_EQ(store.find("a").value_or(ReviewReading{.language = "a"}).language, "a");
  }
}

}  // namespace
}  // namespace kan::insights
