#include "insights/figures.hpp"
#include <algorithm>
#include <cmath>
#include <ranges>
#include "base/error.hpp"

namespace kan::insights {

namespace {

const char* name_of(Change change) {
  constexpr std::array names{"unclear", "better", "worse"};
  return names.at(static_cast<std::size_t>(change));
}

double rounded(double share) { return std::round(share * 1e4) / 1e4; }

Json stars_json(const Count& count) {
  return count.rated == 0 ? Json() : Json(rounded(count.mean_stars()));
}

Json with_count(Json json, const Count& count) {
  const auto [low, high] = count.interval();
  json.update({{"mentions", count.mentions},
               {"positive", count.positive},
               {"negative", count.negative},
               {"complaint_share", rounded(count.complaint_share())},
               {"interval", {rounded(low), rounded(high)}}});
  if (count.rated > 0) json["stars"] = stars_json(count);
  return json;
}

Json shift_json(const Shift& shift) {
  return {{"change", name_of(shift.change)},
          {"from", shift.is_tested ? Json(rounded(shift.from)) : Json()},
          {"to", shift.is_tested ? Json(rounded(shift.to)) : Json()}};
}

Json quotes_json(const Subject& subject, Side side, std::size_t most) {
  Json json = Json::array();
  if (!subject.quotes.contains(side)) return json;
  for (const Quote& quote : subject.quotes.at(side) | std::views::take(most))
    json.push_back({{"text", quote.passage}, {"line", quote.line}, {"id", quote.id}});
  return json;
}

Json subject_json(Json json, const Subject& subject, const Findings& findings) {
  json = with_count(std::move(json), subject.count);
  if (findings.middle) {
    json["trend"] = shift_json(subject.trend);
    json["trend"].update({{"earlier", with_count(Json::object(), subject.earlier)},
                          {"later", with_count(Json::object(), subject.later)}});
    json["periods"] = Json::array();
  }
  for (const auto& [period, own] : subject.periods)
    json["periods"].push_back(
        with_count({{"start", iso_date(findings.periods[period])}}, own.count));
  if (!findings.groups.empty()) json["groups"] = Json::array();
  for (const auto& [group, part] : subject.groups) {
    json["groups"].push_back(with_count(
        {{"group", findings.groups[group].name}, {"against_the_rest", name_of(part.change)}},
        part.count));
  }
  return json;
}

Json aspect_json(const Subject& aspect, const Findings& findings) {
  constexpr std::size_t most_quotes = 3;
  Json json = subject_json({{"aspect", aspect.name}}, aspect, findings);
  json.update({{"spellings", aspect.spellings},
               {"praise", quotes_json(aspect, Side::praise, most_quotes)},
               {"complaints", quotes_json(aspect, Side::complaint, most_quotes)}});
  return json;
}

Json theme_json(const Subject& theme, const Findings& findings) {
  Json json = subject_json({{"theme", theme.name}}, theme, findings);
  if (findings.has_stars()) json["stars_lost"] = rounded(theme.stars_lost);
  json["aspects"] = Json::array();
  for (const std::size_t aspect : aspects_within(theme, findings))
    json["aspects"].push_back(findings.aspects[aspect].name);
  for (const auto& [key, side] : {std::pair{"complaints", Side::complaint},
                                  {"praise", Side::praise},
                                  {"neutral", Side::neither}})
    json[key] = quotes_json(theme, side, theme.count.mentions);
  return json;
}

std::string getting(Change change) {
  return change == Change::unclear ? "" : fmt::format("getting {}", name_of(change));
}

}  // namespace

const char* label_of(Side side) {
  constexpr std::array labels{"negative", "neutral", "positive"};
  return labels.at(static_cast<int>(side) + 1);
}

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

std::vector<std::size_t> aspects_within(const Subject& theme, const Findings& findings) {
  constexpr std::size_t most = 5;
  std::vector<std::size_t> places;
  for (const auto& [aspect, count] : theme.aspects) {
    const bool is_telling = count * findings.reviews >=
                            2 * findings.aspects[aspect].count.mentions * theme.count.mentions;
    if (count >= 2 && is_telling) places.push_back(aspect);
  }
  std::ranges::stable_sort(places, std::greater(),
                           [&](std::size_t aspect) { return theme.aspects.at(aspect); });
  places.resize(std::min(places.size(), most));
  return places;
}

Json as_json(const Findings& findings) {
  Json json{{"format", 1},
            {"reviews", findings.reviews},
            {"reviews_with_aspects", findings.reviews_with_aspects},
            {"overall", subject_json(Json::object(), findings.overall, findings)},
            {"themes", Json::array()},
            {"complaints_without_theme", findings.without_theme.count.negative},
            {"aspects", Json::array()},
            {"by_complaints", Json::array()}};
  if (findings.middle && findings.has_stars())
    json["overall"]["stars_trend"] = shift_json(findings.stars);
  for (const Subject& theme : findings.themes)
    json["themes"].push_back(theme_json(theme, findings));
  for (const Subject& aspect : findings.aspects)
    json["aspects"].push_back(aspect_json(aspect, findings));
  for (const std::size_t place : by_complaints(findings))
    json["by_complaints"].push_back(findings.aspects[place].name);
  if (findings.middle)
    json.update({{"period", findings.period_name},
                 {"earlier_from", iso_date(findings.earlier_from)},
                 {"later_from", iso_date(*findings.middle)}});
  for (const auto& [name, reviews] : findings.groups)
    json["groups"].push_back({{"group", name}, {"reviews", reviews}});
  json["warnings"] = findings.warnings;
  return json;
}

std::vector<std::vector<Json>> as_rows(const Findings& findings) {
  std::vector<std::vector<Json>> rows{{"aspect", "mentions", "positive", "negative",
                                       "complaint_share", "low", "high", "scope", "part", "change",
                                       "kind", "stars", "stars_lost"}};
  std::vector<std::pair<const Subject*, const char*>> subjects;
  subjects.reserve(findings.aspects.size() + findings.themes.size() + 1);
  for (const Subject& aspect : findings.aspects) subjects.emplace_back(&aspect, "aspect");
  for (const Subject& theme : findings.themes) subjects.emplace_back(&theme, "theme");
  subjects.emplace_back(&findings.overall, "overall");
  const auto add = [&](const auto& subject, const Count& count, const std::string& scope,
                       const std::string& part, const char* change) {
    const auto [low, high] = count.interval();
    const bool has_cost = scope == "all" && subject.first->stars_lost > 0;
    rows.push_back({subject.first->name, count.mentions, count.positive, count.negative,
                    rounded(count.complaint_share()), rounded(low), rounded(high), scope, part,
                    change, subject.second, stars_json(count),
                    has_cost ? Json(rounded(subject.first->stars_lost)) : Json()});
  };
  for (const auto& subject : subjects) add(subject, subject.first->count, "all", "", "");
  for (const auto& subject : subjects) {
    const Subject& own = *subject.first;
    if (findings.middle) {
      add(subject, own.earlier, "before", iso_date(*findings.middle), "");
      add(subject, own.later, "from", iso_date(*findings.middle), name_of(own.trend.change));
    }
    for (const auto& [period, figures] : own.periods)
      add(subject, figures.count, findings.period_name, iso_date(findings.periods[period]), "");
    for (const auto& [group, part] : own.groups)
      add(subject, part.count, "group", findings.groups[group].name, name_of(part.change));
  }
  return rows;
}

std::string as_csv(const Findings& findings) {
  std::string csv;
  for (const std::vector<Json>& row : as_rows(findings)) {
    std::vector<std::string> cells;
    for (const Json& cell : row) {
      const std::string number = cell.is_number() ? cell.dump() : "";
      cells.push_back(cell.is_string() ? cell.get<std::string>() : number);
    }
    csv += csv_line(cells);
  }
  return csv;
}

std::string as_text(const Findings& findings) {
  constexpr std::size_t most_shown = 20;
  const Count& all = findings.overall.count;
  std::string text =
      fmt::format("{}: {} positive and {} negative", count_of(findings.reviews, "review"),
                  percent(static_cast<double>(all.positive) / static_cast<double>(all.mentions)),
                  percent(all.complaint_share()));
  if (findings.has_stars()) text += fmt::format(", at {:.2f} stars", all.mean_stars());
  if (findings.overall.trend.change != Change::unclear)
    text += ", and " + getting(findings.overall.trend.change);
  std::vector<std::vector<std::string>> themes{
      {"theme", "complaints", "praise", findings.has_stars() ? "stars lost" : "", ""}};
  for (const Subject& theme : findings.themes) {
    themes.push_back({printable(theme.name), std::to_string(theme.count.negative),
                      std::to_string(theme.count.positive),
                      theme.stars_lost > 0 ? fmt::format("{:.2f}", theme.stars_lost) : "",
                      getting(theme.trend.change)});
  }
  std::vector<std::vector<std::string>> aspects{
      {"aspect", "mentions", "praise", "complaints", "share", "95% interval", ""}};
  for (const Subject& aspect : findings.aspects | std::views::take(most_shown)) {
    const Count& count = aspect.count;
    aspects.push_back({printable(aspect.name), std::to_string(count.mentions),
                       std::to_string(count.positive), std::to_string(count.negative),
                       percent(count.complaint_share()),
                       percent(count.interval().low) + " to " + percent(count.interval().high),
                       getting(aspect.trend.change)});
  }
  text += "\n";
  for (const auto* rows : {&themes, &aspects})
    text += rows->size() > 1 ? "\n" + format_table(*rows) : "";
  return text;
}

}  // namespace kan::insights
