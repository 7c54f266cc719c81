#include "tables/formats/profile.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "tables/dates.hpp"
#include "tables/label_meaning.hpp"
#include "tables/scores.hpp"

namespace kan::formats {
namespace {

/// A link, an address, an id, or a whole record in JSON or Python.
bool is_for_machines(std::string_view cell) {
  constexpr std::size_t shortest_code = 8;
  constexpr std::size_t longest_word = 24;
  const std::size_t start = cell.find_first_not_of("[{ \n");
  if (start < cell.size() && cell.substr(0, start).find('{') < start &&
      (cell[start] == '"' || cell[start] == '\'') && (cell.ends_with('}') || cell.ends_with(']')))
    return true;
  if (std::ranges::any_of(cell, [](unsigned char byte) { return byte <= ' ' || byte >= 0x80; }))
    return false;
  return cell.starts_with("http") || cell.size() > longest_word ||
         (cell.size() >= shortest_code && cell.find_first_of("0123456789@") < cell.size());
}

bool sounds_like_a_reply(std::string_view cell) {
  constexpr std::array phrases{"dear guest",           "dear customer",       "thanks so much for",
                               "see you again",        "thank you for your ", "thanks for your ",
                               "thank you for taking", "your feedback",       "your review",
                               "sorry to hear",        "we apologi",          "we hope to ",
                               "glad to hear",         "glad you ",           "contact us",
                               "welcome you ",         "welcoming you"};
  const std::string lower = ascii_lower(cell);
  return std::ranges::any_of(phrases,
                             [&](auto phrase) { return lower.find(phrase) != std::string::npos; });
}

}  // namespace

bool is_figure(std::string_view cell) {
  return !cell.empty() && (meaning_of(cell).second.empty() || read_date(cell).any());
}

Profile::Profile(std::span<const Row> rows, std::size_t column) {
  std::set<std::string_view> values;
  std::set<std::optional<Day>> distinct_days;
  const auto count = [](double& counter, bool holds) { counter += holds ? 1 : 0; };
  for (const Row& row : rows) {
    const std::string_view cell = row.at(column);
    if (cell.empty()) continue;
    const LabelMeaning meaning = meaning_of(cell);
    const DateReadings date = read_date(cell);
    const double score = score_in(cell).value_or(-1);
    values.insert(cell);
    distinct_days.insert(date.day_first ? date.day_first : date.month_first);
    ++filled;
    count(figures, date.any() || meaning.second.empty());
    count(dates, date.any());
    count(ages, is_age(cell));
    count(stars, is_rating({score, ""}));
    count(scores, score >= 0 && score <= 10);
    count(sentiments, is_sentiment_word(meaning));
    if (meaning.second.empty() || date.any() || is_age(cell) || is_for_machines(cell)) continue;
    ++words;
    count(phrases, cell.find(' ') != std::string_view::npos);
    count(with_digits, cell.find_first_of("0123456789") != std::string_view::npos);
    count(replies, sounds_like_a_reply(cell));
    // Spaces, and letters of scripts that may do without them.
    prose += 1 + static_cast<double>(std::ranges::count_if(
                     cell, [](unsigned char byte) { return byte == ' ' || byte >= 0x80; }));
  }
  distinct = static_cast<double>(values.size());
  days = static_cast<double>(distinct_days.size());
}

}  // namespace kan::formats
