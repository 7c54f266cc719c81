#include "insights/trends.hpp"
#include <algorithm>
#include <cmath>
#include <numbers>
#include "base/error.hpp"

namespace kan::insights {

namespace {

/// Some reviews' complaints as 0 or 1, or their stars.
struct Values {
  double count, sum, squares;
};

Values complaints_of(const Count& count) {
  const auto negative = static_cast<double>(count.negative);
  return {static_cast<double>(count.among), negative, negative};
}

Values stars_of(const Count& count) {
  return {static_cast<double>(count.rated), count.stars, count.squared_stars};
}

/// The Cochran-Mantel-Haenszel test of two means. It compares within each group, so a change in the
/// mix of groups is none.
class StratifiedTest {
 public:
  void add(const Values& before, const Values& after) {
    all_ += before.count + after.count;
    if (before.count == 0 || after.count == 0) return;
    const double all = before.count + after.count;
    const double weight = before.count * after.count / all;
    weight_ += weight;
    before_ += weight * before.sum / before.count;
    after_ += weight * after.sum / after.count;
    variance_ += weight *
                 (before.squares + after.squares - std::pow(before.sum + after.sum, 2) / all) /
                 (all - 1);
    counts_[0] += before.count;
    counts_[1] += after.count;
  }

  [[nodiscard]] Shift shift() const {
    constexpr double fewest = 8;
    if (weight_ == 0) return {};
    // The few groups that span both sides must not speak for all the others.
    const bool is_typical = 4 * (counts_[0] + counts_[1]) >= all_;
    return {before_ / weight_, after_ / weight_, is_typical && std::ranges::min(counts_) >= fewest};
  }

  /// With Yates's correction, since counts may be small.
  [[nodiscard]] double p() const {
    const double beyond = std::abs(after_ - before_) - 0.5;
    return beyond <= 0 || variance_ <= 0
               ? 1
               : std::erfc(beyond / std::sqrt(variance_) / std::numbers::sqrt2);
  }

 private:
  double weight_ = 0, before_ = 0, after_ = 0, variance_ = 0, all_ = 0;
  std::array<double, 2> counts_{};
};

/// Tests with their false discoveries controlled as by Benjamini and Hochberg.
class Verdicts {
 public:
  void add(const StratifiedTest& test, Change if_it_rises, Change& verdict) {
    const Shift shift = test.shift();
    const Change if_it_falls = if_it_rises == Change::worse ? Change::better : Change::worse;
    if (shift.is_tested)
      tests_.push_back({test.p(), shift.to > shift.from ? if_it_rises : if_it_falls, &verdict});
  }

  void decide() {
    constexpr double false_share = 0.05;
    std::ranges::stable_sort(tests_, {}, &Test::p);
    const auto all = static_cast<double>(tests_.size());
    while (!tests_.empty() &&
           tests_.back().p > false_share * static_cast<double>(tests_.size()) / all)
      tests_.pop_back();
    for (const Test& test : tests_) *test.verdict = test.change;
  }

 private:
  struct Test {
    double p;
    Change change;
    Change* verdict;
  };

  std::vector<Test> tests_;
};

StratifiedTest test_in_time(const Subject& subject, Values (*values_of)(const Count&)) {
  std::map<std::int32_t, std::array<Count, 2>> halves;
  for (const auto& [cell, count] : subject.cells) {
    if (cell.half >= 0) halves[cell.group].at(cell.half) += count;
  }
  StratifiedTest test;
  for (const auto& [group, own] : halves) test.add(values_of(own[0]), values_of(own[1]));
  return test;
}

void add_up(Subject& subject, std::size_t groups_shown) {
  std::map<std::int32_t, Count> by_group;
  for (const auto& [cell, count] : subject.cells) {
    subject.count += count;
    by_group[cell.group] += count;
    if (cell.half >= 0) (cell.half == 0 ? subject.earlier : subject.later) += count;
    if (cell.group >= 0 && std::cmp_less(cell.group, groups_shown))
      subject.groups[cell.group].count += count;
  }
  // A period's figure is the whole file's, moved by how far its reviews are from their own groups'.
  for (const auto& [cell, count] : subject.cells) {
    if (cell.period < 0) continue;
    Period& period = subject.periods[cell.period];
    const Count& group = by_group[cell.group];
    period.count += count;
    period.complaint_share +=
        static_cast<double>(count.among) * (count.complaint_share() - group.complaint_share());
    period.stars += count.stars - static_cast<double>(count.rated) * group.mean_stars();
  }
  for (auto& [place, period] : subject.periods) {
    period.complaint_share =
        std::clamp(subject.count.complaint_share() +
                       period.complaint_share / static_cast<double>(period.count.among),
                   0.0, 1.0);
    period.stars =
        std::clamp(subject.count.mean_stars() +
                       period.stars / std::max(1.0, static_cast<double>(period.count.rated)),
                   1.0, 5.0);
  }
}

}  // namespace

void find_trends(Findings& findings) {
  std::vector<Subject*> subjects{&findings.overall};
  for (Subject& theme : findings.themes) {
    for (const auto& [cell, count] : findings.overall.cells)
      theme.cells[cell].among = count.mentions;
    subjects.push_back(&theme);
  }
  for (Subject& aspect : findings.aspects) subjects.push_back(&aspect);
  Verdicts in_time;
  Verdicts between_groups;
  for (Subject* subject : subjects) {
    add_up(*subject, findings.groups.size());
    if (subject->side == Side::praise) continue;
    const StratifiedTest test = test_in_time(*subject, complaints_of);
    subject->trend = test.shift();
    in_time.add(test, Change::worse, subject->trend.change);
    for (auto& [group, part] : subject->groups) {
      StratifiedTest against_the_rest;
      against_the_rest.add(complaints_of(subject->count.without(part.count)),
                           complaints_of(part.count));
      between_groups.add(against_the_rest, Change::worse, part.change);
    }
  }
  const StratifiedTest stars = test_in_time(findings.overall, stars_of);
  findings.stars = stars.shift();
  in_time.add(stars, Change::better, findings.stars.change);
  if (findings.middle && !findings.overall.trend.is_tested) {
    const std::string cause = findings.groups.empty()
                                  ? "Too few reviews lie on one side of the comparison in time"
                                  : "Too few groups have reviews both before and after, to tell a "
                                    "change from a new mix of groups";
    findings.notice(findings.groups.empty()
                        ? ""
                        : worded("too few values of `by` have both earlier and later reviews, so "
                                 "no trend is judged; leave out `by` to compare all reviews"),
                    cause + ", so no trend is judged.");
  }
  in_time.decide();
  between_groups.decide();
  for (Subject* subject : subjects) subject->cells.clear();
}

}  // namespace kan::insights
