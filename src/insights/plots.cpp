#include "insights/plots.hpp"

#include "insights/figures.hpp"

namespace kan::insights {
namespace {

std::string tooltip(const Count& count, const std::string& lead = "") {
  return fmt::format("<title>{}{} of {} complain, and {} praise</title>", lead, count.negative,
                     count.mentions, count.positive);
}

}  // namespace

std::string split_bar(const Count& count, std::int64_t most) {
  const auto width = [&](std::int64_t part) {
    return 100 * static_cast<double>(part) / static_cast<double>(most);
  };
  return fmt::format(
      R"(<svg role=img>{0}<rect class=bad height=14 width="{1:.1f}%"/><rect class=good height=14 x="{1:.1f}%" width="{2:.1f}%"/></svg>)",
      tooltip(count), width(count.negative), width(count.positive));
}

std::string share_dot(const Count& count) {
  return fmt::format(
      R"(<svg role=img class=bad>{}<line class=rule x2="100%" y1="7" y2="7"/>)"
      R"(<line class=reach x1="{:.1f}%" x2="{:.1f}%" y1="7" y2="7"/><circle cx="{:.1f}%" cy="7" r="4"/></svg>)",
      tooltip(count), 100 * count.interval().low, 100 * count.interval().high,
      100 * count.complaint_share());
}

std::string history(const Aspect& aspect, const Findings& findings) {
  constexpr double left = 40;
  constexpr double right = 234;
  const auto last = static_cast<double>(std::max<std::size_t>(1, findings.periods.size() - 1));
  const auto y = [](double share) { return 88 - 80 * share; };
  std::string svg = R"(<svg role=img class=bad viewBox="0 0 240 106">)";
  for (const double share : {0.0, 0.5, 1.0}) {
    svg += fmt::format(
        R"(<line class=rule x1="{0}" x2="{1}" y1="{2}" y2="{2}"/><text x="{3}" y="{4}" text-anchor=end>{5}</text>)",
        left, right, y(share), left - 6, y(share) + 4, percent(share));
  }
  std::string points;
  for (const auto& [period, count] : aspect.periods) {
    const double x = left + (right - left) * static_cast<double>(period) / last;
    points += fmt::format("{:.1f},{:.1f} ", x, y(count.complaint_share()));
    svg += fmt::format(
        R"(<g>{0}<line class=reach x1="{1:.1f}" x2="{1:.1f}" y1="{2:.1f}" y2="{3:.1f}"/><circle cx="{1:.1f}" cy="{4:.1f}" r="2.5"/></g>)",
        tooltip(count, iso_date(findings.periods[period]) + ": "), x, y(count.interval().low),
        y(count.interval().high), y(count.complaint_share()));
  }
  return svg +
         fmt::format(
             R"(<polyline points="{}"/><text x="{}" y="103">{}</text><text x="{}" y="103" text-anchor=end>{}</text></svg>)",
             points, left, iso_date(findings.periods.front()), right,
             iso_date(findings.periods.back()));
}

}  // namespace kan::insights
