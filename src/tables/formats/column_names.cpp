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
     {" id ",
      " reviewid idreview commentid responseid respondentid ticketid recordid rowid docid uid "
      "uuid "},
     {" date reviewdate ",
      " time timestamp datetime at day month created createdat published posted submitted reviewed "
      "written ",
      " date time timestamp at on created published posted submitted "}}};

bool lists(std::string_view list, std::string_view word) {
  return list.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

/// These mark the date of something else than the review.
constexpr std::string_view other_occasions =
    " joined birth member user scraped scrape scraping crawled crawl fetched retrieved retrieval "
    "collected "
    "extracted extraction exported export imported downloaded ingested loaded ";

/// A survey's response is the customer's, so that word alone does not say.
bool names_reply(const Names& words) {
  return has_any(words, " reply replies replied ") ||
         (has_any(words, " response responded answer ") &&
          has_any(words,
                  " owner business management manager company hotel property developer host seller "
                  "vendor merchant "));
}

double question_score(const Names& words, Role role) {
  const bool is_open = has_any(words,
                               " why reason comment comments feedback think thoughts opinion tell "
                               "describe explain else review ");
  if (!is_open && lists(" name email address phone number ", words.back())) return contrary_name;
  // That may be answered in words or with a score.
  const bool asks_how = has_any(words, " how ") && has_any(words, " was were happy ");
  if (role == Role::text) return is_open || asks_how ? fitting_name : 0;
  // Other questions rate a part, or sort the scores into groups.
  if (role != Role::label || is_open || words.back() == "group") return 0;
  const bool rates = has_any(words, " rate rating satisfied satisfaction recommend score stars ");
  if ((rates || asks_how) && has_any(words, " overall ")) return fitting_name + 2;
  return rates ? fitting_name : static_cast<double>(asks_how);
}

}  // namespace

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

bool has_any(const Names& words, std::string_view list) {
  return std::ranges::any_of(words, [&](auto& word) { return lists(list, word); });
}

double name_score(std::string_view name, Role role) {
  constexpr std::size_t longest_name = 60;
  constexpr std::size_t longest_question = 300;
  Names words = name.size() > longest_question ? Names() : words_of(name);
  if (words.empty()) return 0;
  if (is_question(name)) return question_score(words, role);
  if (name.size() > longest_name) return 0;
  const auto& [settling, usual, last, contrary] = vocabularies.at(static_cast<std::size_t>(role));
  if (lists(settling, plain(name))) return settling_name;
  if (lists(usual, plain(name)))
    return lists(" target class score overall ", plain(name)) ? usual_name : plain_name;
  if (names_reply(words) || (role == Role::date && has_any(words, other_occasions)))
    return excluding_name;
  if (role == Role::date && has_any(words, " stay visit travel experience purchase order "))
    return 1;
  // "Reason for your rating" is a reason.
  words.erase(std::find_if(words.begin() + 1, words.end(),
                           [](auto& word) { return lists(" of about for from ", word); }),
              words.end());
  if (lists(contrary, words.back()) || (role == Role::text && has_any(words, " id n num since ")))
    return contrary_name;
  if (has_any(words,
              " response owner management manager developer description predicted updated modified "
              "edited "))
    return 0;
  const auto fitting =
      std::ranges::count_if(words, [&, &list = last](auto& word) { return lists(list, word); });
  // Both words of sentiment_label agree, and so do those of score_overall and published_at.
  const bool is_backed =
      fitting > 1 || (role == Role::label && has_any(words, " overall ")) ||
      (role == Role::date && has_any(words, " review created published posted submitted written "));
  if (lists(last, words.back()) || (is_backed && fitting > 0))
    return fitting_name + (is_backed ? 1 : 0);
  return fitting > 0 ? 1 : 0;
}

bool is_question(std::string_view name) {
  const std::string lower = ascii_lower(name);
  const auto opens = [&](const std::string& words) {
    return lower.starts_with(words) || lower.find(": " + words) != std::string::npos;
  };
  return lower.find('?') != std::string::npos ||
         std::ranges::any_of(
             std::array{"please ", "rate your ", "rate our ", "tell us ", "describe your "}, opens);
}

bool asks_the_customer(std::string_view name) {
  constexpr std::array openings{
      "what did you ",  "what do you ",  "what would you ", "what could we ", "what can we ",
      "what is your ",  "how was your ", "how did you ",    "how would you ", "how do you rate",
      "how satisfied ", "how likely ",   "overall, how ",   "on a scale ",    "any comments",
      "any other ",     "anything else", "please tell us",  "please rate ",   "please describe ",
      "please share ",  "rate your ",    "tell us about",   "describe your "};
  const std::string lower = ascii_lower(name);
  return std::ranges::any_of(openings, [&](auto opening) { return lower.starts_with(opening); });
}

bool names_ratings(std::string_view name) {
  constexpr std::string_view ratings =
      " rating ratings rated star stars starrating reviewrating overallrating "
      "reviewscore satisfaction csat nps sterne bewertung \u00e9toiles estrellas "
      "puntuaci\u00f3n calificaci\u00f3n valoraci\u00f3n stelle sterren "
      "\u043e\u0446\u0435\u043d\u043a\u0430 \u0440\u0435\u0439\u0442\u0438\u043d\u0433 "
      "\u8bc4\u5206 \u661f\u7ea7 \u8a55\u4fa1 \ud3c9\uc810 \ubcc4\uc810 ";
  Names words = words_of(name);
  if (is_question(name)) return question_score(words, Role::label) > 0;
  for (std::string& word : words) word = fold_characters(word);
  // A score, a rate or a note may be of anything, unless it is the review's own.
  const bool is_own_score =
      lists(
          " score scores reviewscore userscore sentimentscore overallscore overall rate note "
          "noteglobale nota voto ",
          plain(name)) ||
      (has_any(words, " score ") && has_any(words, " overall reviewer guest customer promoter "));
  return !names_classes(name) && !has_any(words, " average avg mean ") &&
         (is_own_score || has_any(words, ratings));
}

bool names_promoter_score(std::string_view name) {
  return has_any(words_of(name), " nps promoter recommend ");
}

bool names_scale_of_ten(std::string_view name) {
  const Names words = words_of(name);
  return has_any(words, " nps ") || (has_any(words, " 10 ") && has_any(words, " 0 1 out "));
}

bool names_classes(std::string_view name) {
  return !is_question(name) &&
         has_any(words_of(name),
                 " topic topics category categories type kind priority severity urgency risk "
                 "intent reason "
                 "department team queue group cluster segment theme tag genre code id tier "
                 "toxicity difficulty complexity ");
}

bool same_name(std::string_view one, std::string_view other) {
  return one == other || (!plain(one).empty() && plain(one) == plain(other));
}

std::optional<std::size_t> find_named(const Names& names, std::string_view wanted) {
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) {
    // A question's code and its words each name it, as in "Q2: Why?".
    found = std::ranges::find_if(names, [&](std::string_view name) {
      const std::size_t colon = name.find(": ");
      return same_name(name, wanted) ||
             (colon != std::string_view::npos &&
              (same_name(name.substr(0, colon), wanted) || same_name(name.substr(colon), wanted)));
    });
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
