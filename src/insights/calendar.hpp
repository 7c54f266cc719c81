#pragma once

#include <set>

#include "insights/findings.hpp"
#include "tables/record_reader.hpp"

namespace kan::insights {

enum class DateOrder : std::uint8_t { automatic, day_first, month_first };

/// Which reviews a report is about, and which of them its trends compare.
struct Window {
  std::optional<Day> since, until;
  std::string compare;  ///< "week", "month", "quarter" or "year", for the last against the one
                        ///< before; empty for halves
};

/// A file's dates. Whether 03/04 is in March or in April is known only once all have been seen.
class Calendar {
 public:
  Calendar(DateOrder order, Window window) : order_(order), window_(std::move(window)) {}

  void add(std::string_view date, std::int64_t line);

  /// Sets the periods and the middle, or warns of why it cannot. Throws InputError then if the
  /// window needs dates.
  void settle(const std::string& file, Findings& findings);

  /// Once settled. Nothing for a review without a usable date.
  [[nodiscard]] std::optional<Day> day_of(std::string_view date) const;
  [[nodiscard]] bool is_in_window(std::optional<Day> day) const;

 private:
  /// Whether dates such as 24-03-14 lie closer together if the year comes first.
  [[nodiscard]] bool may_start_with_year() const;

  /// Why the dates cannot be used; empty once their order is settled.
  std::string settle_order(const std::string& file);

  DateOrder order_;
  Window window_;
  std::map<Day, std::int64_t> day_first_, month_first_;
  std::set<Day> year_first_;
  bool year_cannot_lead_ = false;
  bool has_dots_ = false;
  std::int64_t blanks_ = 0;
  Tally only_day_first_, only_month_first_, either_, ages_, unreadable_;
};

}  // namespace kan::insights
