#include "insights/figures.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"

namespace kan::insights {
namespace {

const char* name_of(Change change) {
  constexpr std::array names{"unclear", "better", "worse"};
  return names.at(static_cast<std::size_t>(change));
}

double rounded(double share) { return std::round(share * 1e4) / 1e4; }

Json with_count(Json json, const Count& count) {
  const auto [low, high] = count.interval();
  json.update({{"mentions", count.mentions},
               {"positive", count.positive},
               {"negative", count.negative},
               {"complaint_share", rounded(count.complaint_share())},
               {"interval", {rounded(low), rounded(high)}}});
  return json;
}

Json quotes_json(const std::vector<Quote>& quotes) {
  Json json = Json::array();
  for (const Quote& quote : quotes)
    json.push_back({{"text", quote.sentence}, {"line", quote.line}});
  return json;
}

Json aspect_json(const Aspect& aspect, const Findings& findings) {
  Json json = with_count({{"aspect", aspect.name}}, aspect.count);
  json.update({{"spellings", aspect.spellings},
               {"praise", quotes_json(aspect.praise)},
               {"complaints", quotes_json(aspect.complaints)}});
  if (findings.middle) {
    json["trend"] = {{"change", name_of(aspect.later.change)},
                     {"earlier", with_count(Json::object(), aspect.earlier)},
                     {"later", with_count(Json::object(), aspect.later.count)}};
    json["periods"] = Json::array();
  }
  for (const auto& [period, count] : aspect.periods)
    json["periods"].push_back(with_count({{"start", iso_date(findings.periods[period])}}, count));
  if (!findings.groups.empty()) json["groups"] = Json::array();
  for (const auto& [group, part] : aspect.groups) {
    json["groups"].push_back(with_count(
        {{"group", findings.groups[group].name}, {"against_the_rest", name_of(part.change)}},
        part.count));
  }
  return json;
}

}  // namespace

std::string iso_date(Day day) {
  const std::chrono::year_month_day date(day);
  return fmt::format("{}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()});
}

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::vector<std::size_t> by_complaints(const Findings& findings) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < findings.aspects.size(); ++i) {
    if (findings.aspects[i].count.negative > 0) places.push_back(i);
  }
  std::ranges::stable_sort(places, std::greater(), [&](std::size_t i) {
    return std::pair(findings.aspects[i].count.negative,
                     findings.aspects[i].count.complaint_share());
  });
  return places;
}

Json as_json(const Findings& findings) {
  Json json{{"format", 1},
            {"reviews", findings.reviews},
            {"reviews_with_aspects", findings.reviews_with_aspects},
            {"aspects", Json::array()},
            {"by_complaints", Json::array()}};
  for (const Aspect& aspect : findings.aspects)
    json["aspects"].push_back(aspect_json(aspect, findings));
  for (const std::size_t place : by_complaints(findings))
    json["by_complaints"].push_back(findings.aspects[place].name);
  if (findings.middle)
    json.update({{"period", findings.period_name}, {"later_from", iso_date(*findings.middle)}});
  for (const auto& [name, reviews] : findings.groups)
    json["groups"].push_back({{"group", name}, {"reviews", reviews}});
  json["warnings"] = findings.warnings;
  return json;
}

std::string as_csv(const Findings& findings) {
  std::string csv = csv_line({"aspect", "mentions", "positive", "negative", "complaint_share",
                              "low", "high", "scope", "part", "change"});
  const auto add = [&](const Aspect& aspect, const Count& count, const char* scope,
                       const std::string& part, const char* change) {
    const auto [low, high] = count.interval();
    const auto figure = [](double share) { return fmt::format("{}", rounded(share)); };
    csv += csv_line({aspect.name, std::to_string(count.mentions), std::to_string(count.positive),
                     std::to_string(count.negative), figure(count.complaint_share()), figure(low),
                     figure(high), scope, part, change});
  };
  for (const Aspect& aspect : findings.aspects) add(aspect, aspect.count, "all", "", "");
  for (const Aspect& aspect : findings.aspects) {
    if (findings.middle) {
      add(aspect, aspect.earlier, "before", iso_date(*findings.middle), "");
      add(aspect, aspect.later.count, "from", iso_date(*findings.middle),
          name_of(aspect.later.change));
    }
    for (const auto& [period, count] : aspect.periods)
      add(aspect, count, findings.period_name.c_str(), iso_date(findings.periods[period]), "");
    for (const auto& [group, part] : aspect.groups)
      add(aspect, part.count, "group", findings.groups[group].name, name_of(part.change));
  }
  return csv;
}

std::string as_text(const Findings& findings) {
  constexpr std::size_t most_shown = 20;
  std::vector<std::vector<std::string>> rows{
      {"aspect", "mentions", "praise", "complaints", "share", "95% interval", ""}};
  for (const Aspect& aspect : findings.aspects) {
    if (rows.size() > most_shown) break;
    const Count& count = aspect.count;
    const Change change = aspect.later.change;
    rows.push_back({printable(aspect.name), std::to_string(count.mentions),
                    std::to_string(count.positive), std::to_string(count.negative),
                    percent(count.complaint_share()),
                    percent(count.interval().low) + " to " + percent(count.interval().high),
                    change == Change::unclear ? "" : fmt::format("getting {}", name_of(change))});
  }
  return fmt::format("{} in {}\n\n{}", count_of(findings.aspects.size(), "aspect"),
                     count_of(findings.reviews, "review"), format_table(rows));
}

}  // namespace kan::insights
