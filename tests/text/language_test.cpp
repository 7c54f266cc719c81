#include "text/language.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "base/random.hpp"
#include "base/text.hpp"
#include "text/emoji.hpp"

namespace kan {
namespace {

std::string language_of(std::string_view text) {
  static const auto english = split(
      "a amazing and app bad but delicious food good great hotel in is it max no phone pro service "
      "super thanks the very was we",
      ' ');
  return foreign_language(text, [](std::string_view word) {
    return std::ranges::count(english, ascii_lower(word)) > 0;
  });
}

TEST(Language, OthersAreNamedHoweverShort) {
  for (const auto& [text, code] : {std::pair{"Отличный телефон, всем рекомендую", "ru"},
                                   {"房间很干净", "zh"},
                                   {"とても美味しかったです", "ja"},
                                   {"Muy bueno", "es"},
                                   {"Très déçu", "fr"},
                                   {"@shop Das Essen war leider kalt http://a.example/b", "de"},
                                   {"Phone Pro Max 很好用，电池很耐用", "zh"}})
    EXPECT_EQ(language_of(text), code) << text;
}

TEST(Language, ShortMisspeltOrBorrowedEnglishStaysEnglish) {
  for (const char* text :
       {"", "ok", "gud", "meh", "Super", "WOOOW!!!", "laggy af", "Amazing gnocchi", "Great décor",
        "Amazing crêpes", "app keeps crashin n laggin plz fix asap", "vry gud app i lyk it",
        "bruschetta delicious", "5/5", "👍", "❤️❤️", "@ServicioDeAtencion thanks",
        "#muybuenoelservicio great", "The food was very good and the service was great, 谢谢"})
    EXPECT_EQ(language_of(text), "") << text;
}

TEST(Language, OfAReviewThatGoogleTranslatedOnlyTheTranslationIsRead) {
  for (const std::string_view text :
       {"(Translated by Google) Good. Cheap.\n\n(Original)\nBueno. Barato.",
        "Bueno. Barato.\n\n(Translated by Google)\nGood. Cheap."}) {
    EXPECT_EQ(trim(translation_in(text).of(text)), "Good. Cheap.");
    ASSERT_EQ(passages_in(text, 0).size(), 2);
    EXPECT_EQ(passages_in(text, 0)[1].of(text), "Cheap.");
    EXPECT_EQ(passages_in(text).at(0).of(text), "Good. Cheap.");
  }
  for (const std::string_view text : {"The (Original) recipe", "Bueno (Translated by Google) "})
    EXPECT_EQ(translation_in(text).of(text), text);
}

TEST(Emoji, ANameStandsForItsSkinToneItsJoinedPartsAndItsRepeats) {
  for (const auto& [text, name] : {std::pair<std::string, std::string>{"👍🏽👍", "thumbs up"},
                                   {"❤️❤️", "red heart"},
                                   {"🤦🏻\u200d♀️", "person facepalming"},
                                   {"⭐️⭐️", "2 stars"},
                                   {"✓", ""}}) {
    const Picture picture = picture_at_start(text + "😡 so").value_or(Picture());
    EXPECT_EQ(picture.name, name);
    EXPECT_EQ(picture.bytes, text.size());
  }
  for (const char* text : {"a👍", "é", "好", "€", "©", "\xf0\x9f"})
    EXPECT_FALSE(picture_at_start(text)) << text;
}

TEST(Fuzz, AnyBytesHaveALanguageOrNoneAndPicturesEndInsideThem) {
  const std::array parts{"good",
                         " ",
                         "@",
                         "#",
                         "http",
                         "é",
                         "好",
                         "да",
                         "👍",
                         "\u200d",
                         "\ufe0f",
                         "🏽",
                         "\xff",
                         "\xe2\x80",
                         "\x01",
                         "\u0301",
                         "(Translated by Google)",
                         "(Original)"};
  for (int seed = 0; seed < 2000; ++seed) {
    Random random{Key(seed)};
    std::string text;
    for (int i = 1 + random.below(seed % 100 == 0 ? 600 : 10); i > 0; --i)
      text += parts[random.below(parts.size())];
    ASSERT_NE(language_of(text), "en");
    const Stretch part = translation_in(text);
    ASSERT_TRUE(part.begin <= part.end && part.end <= text.size());
    if (const auto picture = picture_at_start(text)) {
      ASSERT_TRUE(picture->character.size() <= picture->bytes && picture->bytes <= text.size());
    }
  }
}

}  // namespace
}  // namespace kan
