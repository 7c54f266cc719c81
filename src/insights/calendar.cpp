#include "insights/calendar.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kan::insights {
namespace {

using namespace std::chrono;

/// The shortest that cut the span into a few dozen.
void choose_periods(Day first, Day last, Findings& findings) {
  const auto span = (last - first).count();
  if (span <= 200) {
    const bool daily = span <= 21;
    findings.period_name = daily ? "day" : "week";
    for (Day day = daily ? first : first - (weekday(first) - Monday); day <= last;
         day += days(daily ? 1 : 7))
      findings.periods.push_back(day);
    return;
  }
  int step = 1;
  findings.period_name = "month";
  if (span > 1100) {
    step = span > 3300 ? 12 : 3;
    findings.period_name = step == 3 ? "quarter" : "year";
  }
  const year_month_day start(first);
  const int months_in = static_cast<int>(static_cast<unsigned>(start.month())) - 1;
  for (auto date = start.year() / (months_in / step * step + 1) / 1; Day(date) <= last;
       date += months(step))
    findings.periods.emplace_back(date);
}

/// The day that best parts the reviews in two; nothing if they are all of one.
std::optional<Day> middle_of(const std::map<Day, std::int64_t>& reviews) {
  std::int64_t excess = 0;
  for (const auto& [day, count] : reviews) excess += count;
  std::optional<Day> middle;
  for (std::int64_t least = excess; const auto& [day, count] : reviews) {
    if (std::abs(excess) < least) middle = day;
    least = std::min(least, std::abs(excess));
    excess -= 2 * count;
  }
  return middle;
}

}  // namespace

DateReadings Calendar::add(std::string_view date, std::int64_t line) {
  DateReadings readings = read_date(date);
  const auto& [day_first, month_first] = readings;
  if (day_first) ++day_first_[*day_first];
  if (month_first) ++month_first_[*month_first];
  if (!readings.any()) {
    if (!date.empty()) unreadable_.add(line);
  } else if (!day_first || !month_first) {
    (day_first ? only_day_first_ : only_month_first_).add(line);
  } else if (day_first != month_first) {
    either_.add(line);
  }
  if (!readings.any()) return readings;
  has_dots_ = has_dots_ || std::ranges::count(date.substr(0, 6), '.') == 2;
  const bool has_short_start = date.find_first_not_of("0123456789") == 2;
  const auto year_first =
      has_short_start ? read_date(fmt::format("20{}", date)).day_first : std::nullopt;
  if (year_first) year_first_.insert(*year_first);
  year_cannot_lead_ = year_cannot_lead_ || !year_first;
  return readings;
}

bool Calendar::may_start_with_year() const {
  if (year_cannot_lead_ || year_first_.empty() || day_first_.empty()) return false;
  return *year_first_.rbegin() - *year_first_.begin() <
         day_first_.rbegin()->first - day_first_.begin()->first;
}

void Calendar::settle(const std::string& file, Findings& findings) {
  // Those who write dots put the day first, unless a date shows otherwise.
  const bool days_lead = only_day_first_.count > 0 || (has_dots_ && only_month_first_.count == 0);
  if (order_ == DateOrder::automatic && may_start_with_year()) {
    findings.warnings.push_back(
        worded("{}: the dates may start with the year, so nothing is said of time; write the year "
               "in four digits, or give `date_order` day-first",
               file));
    return;
  }
  if (order_ == DateOrder::automatic && days_lead == (only_month_first_.count > 0) &&
      (days_lead || either_.count > 0)) {
    findings.warnings.push_back(
        worded("{}:{}: the dates do not show whether the day or the month comes first, so nothing "
               "is said of time; give `date_order` day-first or month-first",
               file, days_lead ? only_month_first_.first_line : either_.first_line));
    return;
  }
  if (order_ == DateOrder::automatic)
    order_ = days_lead ? DateOrder::day_first : DateOrder::month_first;
  const bool day_first = order_ == DateOrder::day_first;
  for (const Tally& lost : {unreadable_, day_first ? only_month_first_ : only_day_first_}) {
    if (lost.count == 0) continue;
    findings.warnings.push_back(fmt::format(
        "{}:{}: {} from here on had a date that could not be read; write it as 2024-12-31", file,
        lost.first_line, count_of(lost.count, "review")));
  }
  const auto& reviews = day_first ? day_first_ : month_first_;
  findings.middle = middle_of(reviews);
  if (findings.middle) choose_periods(reviews.begin()->first, reviews.rbegin()->first, findings);
}

std::optional<Day> Calendar::day_of(const DateReadings& readings) const {
  if (order_ == DateOrder::automatic) return std::nullopt;
  return order_ == DateOrder::day_first ? readings.day_first : readings.month_first;
}

}  // namespace kan::insights
