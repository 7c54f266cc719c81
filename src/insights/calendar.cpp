#include "insights/calendar.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kan::insights {
namespace {

using namespace std::chrono;

struct Unit {
  [[nodiscard]] Day start_of(Day day) const {
    if (months_in_one == 0) return days_in_one == 1 ? day : day - (weekday(day) - Monday);
    const year_month_day date(day);
    return date.year() /
           ((static_cast<int>(unsigned{date.month()}) - 1) / months_in_one * months_in_one + 1) / 1;
  }
  [[nodiscard]] Day after(Day start) const {
    return Day(year_month_day(start) + months(months_in_one)) + days(days_in_one);
  }

  std::string_view name;
  int days_in_one, months_in_one;
};

constexpr std::array units{Unit{"day", 1, 0}, Unit{"week", 7, 0}, Unit{"month", 0, 1},
                           Unit{"quarter", 0, 3}, Unit{"year", 0, 12}};

constexpr std::int64_t enough_reviews = 40;

/// The shortest of which the usual one has reviews enough to mean something, or else the longest
/// that gives two. Too few reviews to fill even one are not plotted, and are listed by month if
/// twelve will do.
void choose_periods(const std::map<Day, std::int64_t>& reviews, Findings& findings) {
  constexpr std::size_t most_periods = 36;
  constexpr std::size_t most_listed = 12;
  std::int64_t all = 0;
  for (const auto& [day, count] : reviews) all += count;
  findings.fills_a_period = all >= enough_reviews;
  const Day last = reviews.rbegin()->first;
  for (const Unit& unit : units) {
    std::map<Day, std::int64_t> sizes;
    for (Day start = unit.start_of(reviews.begin()->first); start <= last;
         start = unit.after(start))
      sizes[start] = 0;
    if (sizes.size() < 2) return;
    for (const auto& [day, count] : reviews) sizes[unit.start_of(day)] += count;
    findings.period_name = unit.name;
    findings.periods.clear();
    std::size_t full = 0;
    for (const auto& [start, size] : sizes) {
      findings.periods.push_back(start);
      full += size >= enough_reviews ? 1 : 0;
    }
    if (findings.fills_a_period ? sizes.size() <= most_periods && 2 * full > sizes.size()
                                : unit.months_in_one > 0 && sizes.size() <= most_listed)
      return;
  }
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

void Calendar::add(std::string_view date, std::int64_t line) {
  const DateReadings readings = read_date(date);
  const auto& [day_first, month_first] = readings;
  if (day_first) ++day_first_[*day_first];
  if (month_first) ++month_first_[*month_first];
  if (!readings.any()) {
    blanks_ += date.empty() ? 1 : 0;
    if (!date.empty()) (is_age(date) ? ages_ : unreadable_).add(line);
  } else if (!day_first || !month_first) {
    (day_first ? only_day_first_ : only_month_first_).add(line);
  } else if (day_first != month_first) {
    either_.add(line);
  }
  if (!readings.any()) return;
  has_dots_ = has_dots_ || std::ranges::count(date.substr(0, 6), '.') == 2;
  const bool has_short_start = date.find_first_not_of("0123456789") == 2;
  const auto year_first =
      has_short_start ? read_date(fmt::format("20{}", date)).day_first : std::nullopt;
  if (year_first) year_first_.insert(*year_first);
  year_cannot_lead_ = year_cannot_lead_ || !year_first;
}

bool Calendar::may_start_with_year() const {
  if (year_cannot_lead_ || year_first_.empty() || day_first_.empty()) return false;
  return *year_first_.rbegin() - *year_first_.begin() <
         day_first_.rbegin()->first - day_first_.begin()->first;
}

std::string Calendar::settle_order(const std::string& file) {
  if (order_ != DateOrder::automatic) return "";
  // Those who write dots put the day first, unless a date shows otherwise.
  const bool days_lead = only_day_first_.count > 0 || (has_dots_ && only_month_first_.count == 0);
  if (may_start_with_year()) {
    return worded(
        "{}: the dates may start with the year, so nothing is said of time; write the year in four "
        "digits, or give `date_order` day-first",
        file);
  }
  if (days_lead == (only_month_first_.count > 0) && (days_lead || either_.count > 0)) {
    return worded(
        "{}:{}: the dates do not show whether the day or the month comes first, so nothing is said "
        "of time; give `date_order` day-first or month-first",
        file, days_lead ? only_month_first_.first_line : either_.first_line);
  }
  order_ = days_lead ? DateOrder::day_first : DateOrder::month_first;
  return "";
}

void Calendar::settle(const std::string& file, Findings& findings) {
  const bool has_window = window_.since || window_.until;
  const bool needs_dates = has_window || !window_.compare.empty();
  if (const std::string obstacle = settle_order(file); !obstacle.empty()) {
    if (needs_dates) throw InputError("{}", obstacle);
    findings.notice(
        obstacle,
        "The dates could be read in more than one way, so this report says nothing of time.");
    return;
  }
  const bool day_first = order_ == DateOrder::day_first;
  for (const Tally& lost : {unreadable_, day_first ? only_month_first_ : only_day_first_}) {
    if (lost.count == 0) continue;
    const std::string some = count_of(lost.count, "review");
    findings.notice(
        fmt::format(
            "{}:{}: {} from here on had a date that could not be read; write it as 2024-12-31",
            file, lost.first_line, some),
        fmt::format("{} out {} whose date could not be read.",
                    has_window ? "This report leaves" : "The trends leave", some));
  }
  if (has_window && blanks_ > 0) {
    const std::string some = count_of(blanks_, "review");
    findings.notice(worded("{}: `since` and `until` leave out {} with no date", file, some),
                    fmt::format("This report leaves out {} with no date.", some));
  }
  if (ages_.count > 0) {
    findings.notice(fmt::format("{}:{}: {} from here on had a date such as '2 weeks ago', which "
                                "counts from an unknown day "
                                "and so gives no trend; export the dates themselves",
                                file, ages_.first_line, count_of(ages_.count, "review")),
                    fmt::format("Nothing is said of time for {}, dated only as in \"2 weeks ago\".",
                                count_of(ages_.count, "review")));
  }
  auto& reviews = day_first ? day_first_ : month_first_;
  if (reviews.empty() && needs_dates)
    throw InputError(
        "{} has no dates, which `since`, `until` and `compare` need; give `date_column`", file);
  std::erase_if(reviews, [&](auto& one) { return !is_in_window(one.first); });
  if (reviews.empty() && needs_dates)
    throw InputError("{} has no review in that time; correct `since` or `until`", file);
  if (reviews.empty()) return;
  findings.dates = {reviews.begin()->first, reviews.rbegin()->first};
  findings.middle = middle_of(reviews);
  findings.earlier_from = findings.dates->first;
  if (const auto* const unit = std::ranges::find(units, window_.compare, &Unit::name);
      unit != units.end()) {
    findings.middle = unit->start_of(findings.dates->second);
    findings.earlier_from = unit->start_of(*findings.middle - days(1));
  }
  choose_periods(reviews, findings);
}

std::optional<Day> Calendar::day_of(std::string_view date) const {
  if (order_ == DateOrder::automatic) return std::nullopt;
  return order_ == DateOrder::day_first ? read_date(date).day_first : read_date(date).month_first;
}

bool Calendar::is_in_window(std::optional<Day> day) const {
  if (!day) return !window_.since && !window_.until;
  return *day >= window_.since.value_or(*day) && *day <= window_.until.value_or(*day);
}

}  // namespace kan::insights
