#include "tables/dates.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <vector>

#include "base/text.hpp"

namespace kan {
namespace {

using namespace std::chrono;

std::optional<Day> day_of(int year_number, int month_number, int day_number) {
  if (year_number < 100) year_number += year_number < 70 ? 2000 : 1900;
  if (year_number < 1970 || month_number < 1 || year_number > 2100 || month_number > 12 ||
      day_number > 31)
    return std::nullopt;
  const year_month_day date = year(year_number) / month_number / day_number;
  // The first day of Unix time stands for no date.
  return date.ok() && Day(date) > Day() ? std::optional<Day>(date) : std::nullopt;
}

std::optional<Day> counted_day(double number) {
  constexpr double seconds_in_a_day = 86'400;
  const auto after = [](Day start, double count) { return start + days(static_cast<int>(count)); };
  if (number >= 30'000 && number < 70'000) return after(1899y / December / 30, number);
  if (number >= 1.9e7 && number < 2.2e7) {
    const auto digits = static_cast<int>(number);
    return day_of(digits / 10'000, digits / 100 % 100, digits % 100);
  }
  for (const double in_a_second : {1.0, 1e3, 1e6, 1e9}) {
    if (number >= 6e8 * in_a_second && number < 4e9 * in_a_second)
      return after(Day(), number / in_a_second / seconds_in_a_day);
  }
  return std::nullopt;
}

int month_named(const std::string& word) {
  constexpr std::array<std::string_view, 12> months{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const auto* const found =
      std::ranges::find_if(months, [&](auto month) { return month.starts_with(word); });
  return word.size() < 3 || found == months.end() ? 0
                                                  : static_cast<int>(found - months.begin()) + 1;
}

/// A date's numbers without its time of day, and its month if that is a word.
struct Parts {
  explicit Parts(std::string_view text) {
    for (std::size_t at = 0; at < text.size();) {
      const auto is_digit = [](unsigned char byte) { return std::isdigit(byte) != 0; };
      const auto is_letter = [](unsigned char byte) { return std::isalpha(byte) != 0; };
      const std::string_view rest = text.substr(at);
      const std::string_view digits(rest.begin(), std::ranges::find_if_not(rest, is_digit));
      const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_letter));
      if (!digits.empty() && rest.substr(digits.size()).starts_with(':')) {
        at += std::min(rest.find(' '), rest.size());
      } else if (rest.starts_with(" +")) {
        at += std::min(rest.find(' ', 1), rest.size());
      } else {
        if (!digits.empty()) numbers.push_back(parse_number<int>(digits).value_or(0));
        if (month == 0) month = month_named(ascii_lower(word));
        words += word.size() > 2 ? 1 : 0;
        if (word.size() == 1 && letter == 0) letter = ascii_lower(word)[0];
        at += std::max<std::size_t>(1, digits.size() + word.size());
      }
    }
  }

  std::vector<int> numbers;
  int month = 0;
  int words = 0;
  char letter = 0;  ///< the first that stands alone, as in 2024-Q3
};

}  // namespace

bool is_age(std::string_view text) {
  constexpr std::size_t longest = 26;
  if (text.size() > longest) return false;
  const std::string lower = ascii_lower(text);
  constexpr std::array openings{"vor ", "il y a ", "hace ", "yesterday", "today", "in the last "};
  const auto opens = [&](auto opening) { return lower.starts_with(opening); };
  return lower.ends_with(" ago") || lower.find(" ago on ") != std::string::npos ||
         (std::ranges::any_of(openings, opens) && std::ranges::count(lower, ' ') <= 4 &&
          !lower.ends_with('.'));
}

DateReadings read_date(std::string_view text) {
  constexpr std::size_t longest = 80;
  const auto certain = [](std::optional<Day> day) { return DateReadings{day, day}; };
  if (text.size() > longest) return {};
  if (const auto number = parse_number<double>(text)) return certain(counted_day(*number));
  const Parts parts(text);
  const std::vector<int>& numbers = parts.numbers;
  if (parts.month > 0) {
    if (numbers.size() == 1 && numbers[0] > 1000)
      return certain(day_of(numbers[0], parts.month, 1));
    if (numbers.size() < 2 || (numbers[0] < 1000 && numbers[1] < 1000 && parts.words > 1))
      return {};
    const bool year_first = numbers[0] > 1000;
    return certain(day_of(numbers[year_first ? 0 : 1], parts.month, numbers[year_first ? 1 : 0]));
  }
  if (parts.letter == 'q' && numbers.size() == 2) {
    const auto [quarter, year_number] = std::minmax(numbers[0], numbers[1]);
    return certain(quarter <= 4 && year_number > 1000 ? day_of(year_number, 3 * quarter - 2, 1)
                                                      : std::nullopt);
  }
  const bool is_plain = parts.letter == 0 || parts.letter == 't' || parts.letter == 'z';
  if (parts.words > 1 || !is_plain || (parts.words > 0 && numbers.size() < 3)) return {};
  if (numbers.size() >= 2 && numbers[0] > 1000)
    return certain(day_of(numbers[0], numbers[1], numbers.size() > 2 ? numbers[2] : 1));
  if (numbers.size() == 2 && numbers[1] > 1000) return certain(day_of(numbers[1], numbers[0], 1));
  if (numbers.size() < 3) return {};
  return {day_of(numbers[2], numbers[1], numbers[0]), day_of(numbers[2], numbers[0], numbers[1])};
}

}  // namespace kan
