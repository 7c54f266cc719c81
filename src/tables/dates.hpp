#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace kan {

using Day = std::chrono::sys_days;

/// What a date means if days come before months, and if they come after. Most dates mean the same
/// either way, and 25/12/2024 means nothing in the second.
struct DateReadings {
  std::optional<Day> day_first;
  std::optional<Day> month_first;

  [[nodiscard]] bool any() const { return day_first || month_first; }
};

/// Reads numbers in any usual order, English months, Unix time and a spreadsheet's day numbers.
DateReadings read_date(std::string_view text);

/// Whether it is a time before some unknown day, such as "2 weeks ago".
bool is_age(std::string_view text);

}  // namespace kan
