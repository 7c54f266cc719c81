#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>
#include "insights/reading.hpp"
#include "tables/dates.hpp"

namespace kan::insights {

struct Interval {
  double low = 0;
  double high = 1;
};

/// Of reviews: one that comes back to a subject still counts once, so that they are independent.
struct Count {
  /// `lean` is above 0 for praise, and below it for a complaint. `stars` is 0 if there are none.
  void add(double lean, double own_stars);
  Count& operator+=(const Count& other);
  [[nodiscard]] Count without(const Count& part) const;
  [[nodiscard]] double complaint_share() const;
  /// Wilson's, at 95%.
  [[nodiscard]] Interval interval() const;
  [[nodiscard]] double mean_stars() const {
    return rated == 0 ? 0 : stars / static_cast<double>(rated);
  }

  std::int64_t mentions = 0;
  std::int64_t positive = 0;
  std::int64_t negative = 0;
  std::int64_t among =
      0;  ///< what the share is of: an aspect's mentions, but for a theme all reviews
  std::int64_t rated = 0;
  double stars = 0;
  double squared_stars = 0;
};

enum class Change : std::uint8_t { unclear, better, worse };

/// A figure before and after, for the same mix of groups.
struct Shift {
  double from = 0;
  double to = 0;
  bool is_tested = false;  ///< both sides had reviews enough
  Change change = Change::unclear;
};

/// A group's reviews, and whether they complain more or less than the rest.
struct Part {
  Count count;
  Change change = Change::unclear;
};

/// A period's reviews, and its figures as if its mix of groups were the whole file's.
struct Period {
  Count count;
  double complaint_share = 0;
  double stars = 0;
};

struct Quote {
  std::string passage;
  Stretch aspect;
  std::string id;
  std::int64_t line = 0;
  double merit = 0;
};

/// Where reviews lie. Each number is -1 for those that have no such place.
struct Cell {
  auto operator<=>(const Cell&) const = default;

  std::int32_t group = -1;
  std::int16_t period = -1;
  std::int8_t half = -1;  ///< 0 for the earlier reviews that a trend compares, and 1 for the later
};

/// An aspect, a theme, or the reviews as a whole.
struct Subject {
  std::string name;
  std::vector<std::string> spellings;  ///< the others that were counted under an aspect
  Side side = Side::neither;  ///< of a theme that was found among complaints, or among praise
  std::map<Side, std::vector<Quote>> quotes;    ///< the most telling first
  std::map<std::size_t, std::int64_t> aspects;  ///< the reviews that name each within a theme
  double stars_lost = 0;  ///< to a theme's complaints, by the mean of all reviews
  std::map<Cell, Count> cells;

  // These follow from the cells.
  Count count, earlier, later;
  Shift trend;
  std::map<std::size_t, Period> periods;  ///< by their place in Findings, like `groups`
  std::map<std::size_t, Part> groups;
};

struct Group {
  std::string name;
  std::int64_t reviews = 0;
};

struct Findings {
  /// Something about the input: `warning` for whoever ran the command, and `note` for the page's
  /// reader.
  void notice(std::string warning, std::string note) {
    if (!warning.empty()) warnings.push_back(std::move(warning));
    if (!note.empty()) notes.push_back(std::move(note));
  }
  [[nodiscard]] bool has_stars() const { return overall.count.rated > 0; }

  std::int64_t reviews = 0;
  std::int64_t reviews_with_aspects = 0;
  Subject overall;
  Subject without_theme;  ///< negative reviews
  Shift stars;
  std::vector<Subject> themes;               ///< the costliest first, and then the most praised
  std::vector<Subject> aspects;              ///< the most mentioned first
  std::vector<Group> groups;                 ///< the largest first
  std::optional<std::pair<Day, Day>> dates;  ///< the first and the last
  std::vector<Day> periods;                  ///< the first day of each
  std::string period_name;                   ///< such as "month"
  bool fills_a_period = false;               ///< there are dated reviews enough to plot
  std::optional<Day> middle;                 ///< the later reviews of a trend start here
  Day earlier_from{};
  std::vector<std::string> warnings, notes;
};

}  // namespace kan::insights
