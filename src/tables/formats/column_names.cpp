#include "tables/formats/column_names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"
#include "text/normalise.hpp"

namespace kan::formats {
namespace {

std::string plain(std::string_view name) {
  std::string letters = ascii_lower(name);
  std::erase_if(letters, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; });
  return letters;
}

/// In lower case, parted at punctuation and at the capitals of camelCase.
Names words_of(std::string_view name) {
  std::string spaced;
  for (unsigned char last = 0; const unsigned char byte : name) {
    if (std::islower(last) != 0 && std::isupper(byte) != 0) spaced += ' ';
    spaced += byte >= 0x80 || std::isalnum(byte) != 0 ? static_cast<char>(byte) : ' ';
    last = byte;
  }
  Names words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) words.push_back(ascii_lower(word));
  }
  return words;
}

/// Each is a list with a space on either side of every word.
struct Vocabulary {
  std::string_view settling;  ///< whole names
  std::string_view usual;     ///< likewise
  std::string_view last;      ///< words that a fitting name ends in
  std::string_view contrary;  ///< and those that an unfitting one does
};

constexpr std::array<Vocabulary, 4> vocabularies{
    {{" text reviewtext reviewbody reviewstext ",
      " review reviews reviewcontent body content comment comments sentence message tweet "
      "feedback document ",
      " text review reviews body content comment comments sentence message tweet feedback ",
      " name names product app item brand shop store hotel restaurant category author user "
      "username reviewer customer id date time url link email address location city country "
      "language label sentiment rating "},
     {" label ",
      " labels sentiment class polarity target rating ratings star stars score overall starrating "
      "reviewrating reviewscore reviewsrating overallrating ",
      " label labels sentiment class polarity rating ratings star stars score ",
      " id date time year count votes confidence price url name "},
     {" id ", " reviewid recordid rowid docid uid uuid "},
     {" date reviewdate ",
      " time timestamp datetime at day month created createdat published posted submitted reviewed "
      "written ",
      " date time timestamp at on "}}};

bool lists(std::string_view list, std::string_view word) {
  return list.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

}  // namespace

double name_score(std::string_view name, Role role) {
  constexpr std::size_t longest_name = 60;
  Names words = name.size() > longest_name ? Names() : words_of(name);
  if (words.empty()) return 0;
  const auto& [settling, usual, last, contrary] = vocabularies.at(static_cast<std::size_t>(role));
  if (lists(settling, plain(name))) return settling_name;
  if (lists(usual, plain(name)))
    return lists(" target class score overall ", plain(name)) ? usual_name : plain_name;
  // "Reason for your rating" is a reason.
  words.erase(std::find_if(words.begin() + 1, words.end(),
                           [](auto& word) { return lists(" of about for from ", word); }),
              words.end());
  const auto is_of_the_writer = [](auto& word) {
    return lists(" joined birth member user ", word);
  };
  if (lists(contrary, words.back()) ||
      (role == Role::date && std::ranges::any_of(words, is_of_the_writer)))
    return contrary_name;
  if (std::ranges::any_of(words, [](auto& word) {
        return lists(" reply response owner description predicted ", word);
      }))
    return 0;
  const auto fitting =
      std::ranges::count_if(words, [&, &list = last](auto& word) { return lists(list, word); });
  if (!lists(last, words.back())) return fitting > 0 ? 1 : 0;
  // Both words of sentiment_label agree.
  return fitting_name + (fitting > 1 ? 1 : 0);
}

bool names_ratings(std::string_view name) {
  constexpr std::string_view ratings =
      " rating ratings rated star stars starrating reviewrating overallrating "
      "reviewscore satisfaction csat sterne bewertung \u00e9toiles estrellas "
      "puntuaci\u00f3n calificaci\u00f3n valoraci\u00f3n stelle sterren "
      "\u043e\u0446\u0435\u043d\u043a\u0430 \u0440\u0435\u0439\u0442\u0438\u043d\u0433 "
      "\u8bc4\u5206 \u661f\u7ea7 \u8a55\u4fa1 \ud3c9\uc810 \ubcc4\uc810 ";
  Names words = words_of(name);
  for (std::string& word : words) word = fold_characters(word);
  // A score, a rate or a note may be of anything, unless it is the review's own.
  const bool is_own_score = lists(
      " score scores reviewscore userscore sentimentscore overallscore overall rate note "
      "noteglobale nota voto ",
      plain(name));
  return !names_classes(name) && (is_own_score || std::ranges::any_of(words, [&](auto& word) {
                                    return lists(ratings, word);
                                  }));
}

bool names_classes(std::string_view name) {
  return std::ranges::any_of(words_of(name), [](auto& word) {
    return lists(
        " topic topics category categories type kind priority severity urgency risk intent reason "
        "department team queue group cluster segment theme tag genre code id tier "
        "toxicity difficulty complexity ",
        word);
  });
}

bool same_name(std::string_view one, std::string_view other) {
  return one == other || (!plain(one).empty() && plain(one) == plain(other));
}

std::optional<std::size_t> find_named(const Names& names, std::string_view wanted) {
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) {
    found = std::ranges::find_if(names, [&](auto& name) { return same_name(name, wanted); });
  }
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

std::string list_names(const Names& names) {
  constexpr std::size_t most_shown = 16;
  Names shown;
  for (std::size_t i = 0; i < std::min(names.size(), most_shown); ++i) {
    shown.push_back(quote(names[i]));
  }
  return fmt::format("{}{}", fmt::join(shown, ", "), names.size() > most_shown ? ", ..." : "");
}

}  // namespace kan::formats
