#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tables/dates.hpp"
#include "text/passages.hpp"

/// What a file's reviews praise and blame.
namespace kan::insights {

struct Interval {
  double low = 0;
  double high = 1;
};

/// Of reviews: one that comes back to an aspect still counts once, so that they are independent.
struct Count {
  /// `lean` is above 0 for praise, and below it for a complaint.
  void add(double lean);
  [[nodiscard]] Count without(const Count& part) const;

  [[nodiscard]] double complaint_share() const;
  /// Wilson's, at 95%.
  [[nodiscard]] Interval interval() const;

  std::int64_t mentions = 0;
  std::int64_t positive = 0;
  std::int64_t negative = 0;
};

enum class Change : std::uint8_t { unclear, better, worse };

/// Some of an aspect's reviews, and whether they complain more or less than the rest.
struct Part {
  Count count;
  Change change = Change::unclear;
};

struct Quote {
  std::string sentence;
  Stretch aspect;
  std::int64_t line = 0;
  double merit = 0;
};

struct Aspect {
  std::string name;
  std::vector<std::string> spellings;  ///< the others that were counted under it
  Count count;
  std::vector<Quote> praise, complaints;
  std::map<std::size_t, Count> periods;  ///< by their place in Findings, like `groups`
  std::map<std::size_t, Part> groups;
  Count earlier;
  Part later;
};

struct Group {
  std::string name;
  std::int64_t reviews = 0;
};

struct Findings {
  /// Sets each Part's change, so that at most one in twenty is expected to be chance.
  void test_changes();

  std::int64_t reviews = 0;
  std::int64_t reviews_with_aspects = 0;
  std::vector<Aspect> aspects;  ///< the most mentioned first
  std::vector<Group> groups;    ///< the largest first
  std::vector<Day> periods;     ///< the first day of each
  std::string period_name;      ///< such as "month"
  std::optional<Day> middle;    ///< the later half of the reviews starts here
  std::vector<std::string> warnings;
};

}  // namespace kan::insights
