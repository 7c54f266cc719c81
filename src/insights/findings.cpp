#include "insights/findings.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kan::insights {
namespace {

/// Tests parts against their rests, with the false discoveries controlled as by Benjamini and
/// Hochberg.
class Comparisons {
 public:
  void add(Part& part, const Count& rest) {
    constexpr std::int64_t fewest = 8;
    const Count& own = part.count;
    if (own.mentions < fewest || rest.mentions < fewest) return;
    const double pooled =
        Count{own.mentions + rest.mentions, 0, own.negative + rest.negative}.complaint_share();
    const double grain =
        1 / static_cast<double>(own.mentions) + 1 / static_cast<double>(rest.mentions);
    const double gap = own.complaint_share() - rest.complaint_share();
    // With Yates's correction, since counts may be small.
    const double beyond = std::abs(gap) - grain / 2;
    const double p =
        beyond <= 0
            ? 1
            : std::erfc(beyond / std::sqrt(pooled * (1 - pooled) * grain) / std::numbers::sqrt2);
    tests_.push_back({p, gap > 0 ? Change::worse : Change::better, &part});
  }

  void decide() {
    constexpr double false_share = 0.05;
    std::ranges::sort(tests_, {}, &Test::p);
    const auto all = static_cast<double>(tests_.size());
    while (!tests_.empty() &&
           tests_.back().p > false_share * static_cast<double>(tests_.size()) / all)
      tests_.pop_back();
    for (const Test& test : tests_) test.part->change = test.change;
  }

 private:
  struct Test {
    double p;
    Change change;
    Part* part;
  };
  std::vector<Test> tests_;
};

}  // namespace

void Count::add(double lean) {
  ++mentions;
  positive += lean > 0 ? 1 : 0;
  negative += lean < 0 ? 1 : 0;
}

Count Count::without(const Count& part) const {
  return {mentions - part.mentions, positive - part.positive, negative - part.negative};
}

double Count::complaint_share() const {
  return mentions == 0 ? 0 : static_cast<double>(negative) / static_cast<double>(mentions);
}

Interval Count::interval() const {
  if (mentions == 0) return {};
  constexpr double z = 1.959964;
  const auto n = static_cast<double>(mentions);
  const double share = complaint_share();
  const double middle = share + z * z / (2 * n);
  const double reach = z * std::sqrt(share * (1 - share) / n + z * z / (4 * n * n));
  const double scale = 1 + z * z / n;
  return {std::max(0.0, (middle - reach) / scale), std::min(1.0, (middle + reach) / scale)};
}

void Findings::test_changes() {
  Comparisons in_time;
  Comparisons between_groups;
  for (Aspect& aspect : aspects) {
    in_time.add(aspect.later, aspect.earlier);
    for (auto& [group, part] : aspect.groups)
      between_groups.add(part, aspect.count.without(part.count));
  }
  in_time.decide();
  between_groups.decide();
}

}  // namespace kan::insights
