#include "insights/plots.hpp"
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include "insights/figures.hpp"

namespace kan::insights {

// These are inline SVG, which holds figures and dates but no text of a review.
namespace {

struct Point {
  std::size_t period;
  double value;
  Interval range;
  std::string tooltip;
};

std::string period_label(Day start, const std::string& unit) {
  const std::chrono::year_month_day date(start);
  if (unit == "year") return std::to_string(int{date.year()});
  if (unit == "quarter")
    return fmt::format("Q{} {}", (unsigned{date.month()} + 2) / 3, int{date.year()});
  return unit == "month" ? spoken_date(start).substr(2) : spoken_date(start);
}

std::string line_chart(const std::vector<Point>& points, Interval axis,
                       const std::function<std::string(double)>& spell, const char* colour,
                       const Findings& findings) {
  constexpr double left = 40;
  constexpr double right = 234;
  const auto last = static_cast<double>(std::max<std::size_t>(1, findings.periods.size() - 1));
  const auto y = [&](double value) {
    return 88 - 80 * (std::clamp(value, axis.low, axis.high) - axis.low) / (axis.high - axis.low);
  };
  std::string svg = fmt::format(R"(<svg role=img class={} viewBox="0 0 240 106">)", colour);
  for (const double value : {axis.low, std::midpoint(axis.low, axis.high), axis.high}) {
    svg += fmt::format(
        R"(<line class=rule x1="{0}" x2="{1}" y1="{2}" y2="{2}"/><text x="{3}" y="{4}" text-anchor=end>{5}</text>)",
        left, right, y(value), left - 6, y(value) + 4, spell(value));
  }
  std::string line;
  for (const auto& [period, value, range, tooltip] : points) {
    const double x = left + (right - left) * static_cast<double>(period) / last;
    line += fmt::format("{:.1f},{:.1f} ", x, y(value));
    svg += fmt::format(
        R"(<g><title>{0}: {1}</title><line class=reach x1="{2:.1f}" x2="{2:.1f}" y1="{3:.1f}" y2="{4:.1f}"/><circle cx="{2:.1f}" cy="{5:.1f}" r="2.5"/></g>)",
        period_label(findings.periods[period], findings.period_name), tooltip, x, y(range.low),
        y(range.high), y(value));
  }
  return svg +
         fmt::format(
             R"(<polyline points="{}"/><text x="{}" y="103">{}</text><text x="{}" y="103" text-anchor=end>{}</text></svg>)",
             line, left, period_label(findings.periods.front(), findings.period_name), right,
             period_label(findings.periods.back(), findings.period_name));
}

/// A period of fewer reviews would only add a wild point.
constexpr std::int64_t fewest_plotted = 5;

}  // namespace

std::string spoken_date(Day day) {
  constexpr std::array months{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                              "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  const std::chrono::year_month_day date(day);
  return fmt::format("{} {} {}", unsigned{date.day()}, months.at(unsigned{date.month()} - 1),
                     int{date.year()});
}

std::string split_bar(const Count& count, std::int64_t most) {
  const std::int64_t neutral = count.mentions - count.negative - count.positive;
  std::string svg =
      fmt::format("<svg role=img><title>{} negative, {} neutral and {} positive</title>",
                  count.negative, neutral, count.positive);
  double start = 0;
  for (const auto& [part, colour] :
       {std::pair{count.negative, "bad"}, {neutral, "plain"}, {count.positive, "good"}}) {
    const double width = 100 * static_cast<double>(part) / static_cast<double>(most);
    svg += fmt::format(R"(<rect class={} height=14 x="{:.1f}%" width="{:.1f}%"/>)", colour,
                       std::exchange(start, start + width), width);
  }
  return svg + "</svg>";
}

std::string plain_bar(double share, const char* colour) {
  return fmt::format(R"(<svg aria-hidden=true><rect class={} height=14 width="{:.1f}%"/></svg>)",
                     colour, 100 * share);
}

std::string history(const Subject& subject, const Findings& findings) {
  std::vector<Point> points;
  double highest = 0;
  for (const auto& [period, own] : subject.periods) {
    if (own.count.among < fewest_plotted) continue;
    const double moved = own.complaint_share - own.count.complaint_share();
    points.push_back({period,
                      own.complaint_share,
                      {own.count.interval().low + moved, own.count.interval().high + moved},
                      fmt::format("{} of {} complain", own.count.negative, own.count.among)});
    highest = std::max(highest, own.complaint_share);
  }
  double top = 1;
  for (const double round : {0.6, 0.4, 0.2, 0.1}) top = 1.25 * highest <= round ? round : top;
  return line_chart(points, {0, top}, percent, "bad", findings);
}

std::string history_of_stars(const Findings& findings) {
  std::vector<Point> points;
  for (const auto& [period, own] : findings.overall.periods) {
    const Count& count = own.count;
    if (count.rated < fewest_plotted) continue;
    const auto rated = static_cast<double>(count.rated);
    const double reach =
        1.96 *
        std::sqrt(std::max(0.0, count.squared_stars / rated - std::pow(count.mean_stars(), 2)) /
                  (rated - 1));
    points.push_back({period,
                      own.stars,
                      {own.stars - reach, own.stars + reach},
                      fmt::format("{:.2f} stars in {} reviews", count.mean_stars(), count.rated)});
  }
  return line_chart(
      points, {1, 5}, [](double stars) { return fmt::format("{:.0f}★", stars); }, "good", findings);
}

}  // namespace kan::insights
