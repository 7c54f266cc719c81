#include "insights/page.hpp"
#include <fmt/ranges.h>
#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>
#include "base/text.hpp"
#include "insights/figures.hpp"
#include "insights/html.hpp"
#include "insights/plots.hpp"
#include "insights/style.hpp"

namespace kan::insights {

namespace {

std::string download(const char* kind, const std::string& bytes) {
  std::string link =
      fmt::format("<a download=insights.{0} href=\"data:text/{0};charset=utf-8,", kind);
  for (const unsigned char byte : bytes) {
    const bool plain =
        std::isalnum(byte) != 0 ||
        std::string_view(",._-").find(static_cast<char>(byte)) != std::string_view::npos;
    link += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return link + "\">Save the figures for a spreadsheet</a>";
}

std::string share_of(std::int64_t part, std::int64_t whole) {
  const double share = static_cast<double>(part) / static_cast<double>(whole);
  return part > 0 && share < 0.005 ? "under 1%" : percent(share);
}

std::string trend_of(const Shift& shift) {
  if (shift.change == Change::unclear) return "";
  return marked(shift.change, shift.to > shift.from,
                fmt::format("{} to {}", percent(shift.from), percent(shift.to)));
}

class Page {
 public:
  explicit Page(const Findings& findings) : findings_(findings), all_(findings.overall.count) {
    constexpr std::size_t commonest = 15;
    for (std::size_t i = 0; i < findings.themes.size(); ++i) {
      if (findings.themes[i].count.negative > 0) costly_.push_back(i);
      if (findings.themes[i].count.positive > 0) liked_.push_back(i);
      for (const std::size_t aspect : aspects_within(findings.themes[i], findings))
        aspects_.insert(aspect);
    }
    std::ranges::stable_sort(liked_, std::greater(),
                             [&](std::size_t i) { return findings.themes[i].count.positive; });
    for (std::size_t i = 0; i < findings.aspects.size(); ++i) {
      if (i < commonest || findings.aspects[i].trend.change != Change::unclear) aspects_.insert(i);
    }
  }

  [[nodiscard]] std::string headlines() const {
    std::string html = "<div class=tiles id=headlines>";
    const auto tile = [&](const char* lead, const std::string& figure, const std::string& rest) {
      html += fmt::format("<div><small>{}</small><b>{}</b>{}</div>", lead, figure, rest);
    };
    tile("Sentiment", share_of(all_.positive, all_.mentions) + " positive",
         fmt::format("<div class=plot>{}</div><small>{} negative, {} neutral</small>",
                     split_bar(all_, all_.mentions), share_of(all_.negative, all_.mentions),
                     share_of(all_.mentions - all_.positive - all_.negative, all_.mentions)));
    if (findings_.has_stars())
      tile("Rating", fmt::format("{:.2f} stars", all_.mean_stars()),
           "<small>" + stars_trend().value_or("the mean of " + count_of(all_.rated, "rating")) +
               "</small>");
    if (const Shift& trend = findings_.overall.trend; trend.is_tested) {
      constexpr std::array verdicts{"No clear change", "Getting better", "Getting worse"};
      tile("Trend",
           marked(trend.change, trend.to > trend.from,
                  verdicts.at(static_cast<std::size_t>(trend.change))),
           fmt::format("<small>{} negative since {}, against {} before{}</small>",
                       percent(trend.to), spoken_date(findings_.middle.value_or(Day())),
                       percent(trend.from), findings_.groups.empty() ? "" : ", like for like"));
    }
    if (!costly_.empty()) {
      const Subject& worst = findings_.themes[costly_[0]];
      tile(findings_.has_stars() ? "Costs most" : "Most complained of", link(costly_[0]),
           fmt::format("<small>{}{}</small>", count_of(worst.count.negative, "complaint"),
                       findings_.has_stars()
                           ? fmt::format(", which take {:.2f} off the rating", worst.stars_lost)
                           : ""));
    }
    return html + "</div>\n";
  }

  [[nodiscard]] std::string complaints() const {
    if (costly_.empty())
      return "<h2>What they complain of</h2><p class=soft>There are too few complaints to group "
             "into themes.</p>\n";
    const bool has_stars = findings_.has_stars();
    const auto cost_of = [&](std::size_t i) {
      return has_stars ? findings_.themes[i].stars_lost
                       : static_cast<double>(findings_.themes[i].count.negative);
    };
    std::string html = fmt::format(
        "<section class=scroll id=complaints><h2>What they complain "
        "of</h2><table><thead><tr><th>Theme<th>Reviews<th>Of all{}<th><th>{}<tbody>\n",
        has_stars ? "<th>Stars lost" : "", findings_.middle ? "Change" : "");
    for (const std::size_t i : costly_) {
      const Subject& theme = findings_.themes[i];
      html += fmt::format(
          "<tr><th>{}<br>{}<td><a href=#t{}c>{}</a><td>{}{}<td class=plot>{}<td>{}\n", link(i),
          aspects_in(theme), i, theme.count.negative, share_of(theme.count.negative, all_.mentions),
          has_stars ? fmt::format("<td>{:.2f}", theme.stars_lost) : "",
          plain_bar(cost_of(i) / std::max(cost_of(costly_[0]), 1e-9), "bad"),
          trend_of(theme.trend));
    }
    html += "</table>";
    if (findings_.without_theme.count.negative > 0)
      html += "<p class=soft>Some negative reviews give no reason, or one that fits no theme.</p>" +
              reviews_of(findings_.without_theme, Side::complaint, "other");
    return html + "</section>\n";
  }

  [[nodiscard]] std::string praise() const {
    if (liked_.empty()) return "";
    std::string html =
        "<section class=scroll id=praise><h2>What they "
        "like</h2><table><thead><tr><th>Theme<th>Reviews<th>Of all<th><tbody>\n";
    for (const std::size_t i : liked_) {
      const std::int64_t count = findings_.themes[i].count.positive;
      html +=
          fmt::format("<tr><th>{}<br>{}<td><a href=#t{}p>{}</a><td>{}<td class=plot>{}\n", link(i),
                      aspects_in(findings_.themes[i]), i, count, share_of(count, all_.mentions),
                      plain_bar(static_cast<double>(count) /
                                    static_cast<double>(findings_.themes[liked_[0]].count.positive),
                                "good"));
    }
    return html + "</table></section>\n";
  }

  [[nodiscard]] std::string trends(const std::string& by) const {
    constexpr std::size_t most_plots = 8;
    if (!findings_.middle || findings_.periods.empty() || !findings_.fills_a_period) return "";
    std::string html = fmt::format(
        "<section id=trends><h2>What is changing</h2><p class=soft>The share of reviews that "
        "complain, by {}. A verdict compares "
        "reviews from {} on with those from {} until then{}.</p><div class=tiles>\n",
        findings_.period_name, spoken_date(*findings_.middle), spoken_date(findings_.earlier_from),
        findings_.groups.empty() ? "" : ", within each " + their(by));
    const auto plot = [&](const std::string& name, const Shift& shift, const std::string& verdict,
                          const std::string& svg) {
      const char* const otherwise =
          shift.is_tested ? "No clear change" : "Too few reviews to compare";
      html += fmt::format("<div><h3>{}</h3><small>{}</small>{}</div>\n", name,
                          verdict.empty() ? otherwise : verdict, svg);
    };
    plot("All negative reviews", findings_.overall.trend, trend_of(findings_.overall.trend),
         history(findings_.overall, findings_));
    if (findings_.has_stars())
      plot("Rating", findings_.stars, stars_trend().value_or(""), history_of_stars(findings_));
    std::vector<std::size_t> chosen = costly_;
    std::ranges::stable_partition(
        chosen, [&](auto i) { return findings_.themes[i].trend.change != Change::unclear; });
    for (const std::size_t i :
         chosen | std::views::take(most_plots - (findings_.has_stars() ? 2 : 1)))
      plot(link(i), findings_.themes[i].trend, trend_of(findings_.themes[i].trend),
           history(findings_.themes[i], findings_));
    return html + "</div></section>\n";
  }

  [[nodiscard]] std::string comparison(const std::string& by) const {
    constexpr std::size_t most_columns = 4;
    constexpr std::size_t most_groups = 30;
    if (findings_.groups.empty()) return "";
    std::string html = fmt::format(
        "<section id=groups><h2>By {}</h2><p class=soft>The share of reviews that complain, with "
        "its likely range. {} and {} mark those that are "
        "clearly unlike the rest.</p><div "
        "class=scroll><table><thead><tr><th><th>Reviews{}<th>Negative",
        their(by), marked(Change::worse, true, "Worse"), marked(Change::better, false, "better"),
        findings_.has_stars() ? "<th>Stars" : "");
    std::vector<const Subject*> columns{&findings_.overall};
    for (const std::size_t i : costly_ | std::views::take(most_columns)) {
      html += "<th>" + link(i);
      columns.push_back(&findings_.themes[i]);
    }
    html += "<tbody>\n";
    for (std::size_t group = 0; group < std::min(findings_.groups.size(), most_groups); ++group) {
      const Count& own = findings_.overall.groups.at(group).count;
      html += fmt::format("<tr><th>{}<td>{}", their(findings_.groups[group].name), own.mentions);
      if (findings_.has_stars())
        html += own.rated > 0 ? fmt::format("<td>{:.2f}", own.mean_stars()) : "<td>";
      for (const Subject* subject : columns) {
        const auto& [count, change] = subject->groups.at(group);
        html +=
            fmt::format("<td>{} <small>{:.0f}–{}</small>",
                        marked(change, change == Change::worse, percent(count.complaint_share())),
                        100 * count.interval().low, percent(count.interval().high));
      }
      html += "\n";
    }
    return html + "</table></div>" +
           (findings_.groups.size() > most_groups
                ? "<p class=soft>The smaller ones are in the figures below.</p>"
                : "") +
           "</section>\n";
  }

  [[nodiscard]] std::string voices() const {
    if (findings_.themes.empty()) return "";
    std::string html = "<section id=quotes><h2>In their words</h2><div class=pair>\n";
    for (std::size_t i = 0; i < findings_.themes.size(); ++i) {
      const Subject& theme = findings_.themes[i];
      const std::size_t each = theme.side == Side::neither ? 2 : 3;
      html +=
          fmt::format("<article id=t{}><h3>{}</h3>{}{}{}{}</article>\n", i, heading_of(theme),
                      theme.count.mentions == 0 ? "<small>No review speaks of this.</small>"
                                                : aspects_in(theme),
                      quotes_of(theme, Side::complaint, each), quotes_of(theme, Side::praise, each),
                      lists_of(theme, fmt::format("t{}", i)));
    }
    return html + "</div></section>\n";
  }

  [[nodiscard]] std::string aspects() const {
    constexpr std::size_t most_spellings = 5;
    if (aspects_.empty()) return "";
    std::string html =
        "<section id=mentions><h2>The things that they name</h2><p class=soft><span "
        "class=bad>■</span> complain <span class=plain>■</span> "
        "neutral <span class=good>■</span> praise. Open a line for its reviews.</p>\n";
    for (const std::size_t i : aspects_) {
      const Subject& aspect = findings_.aspects[i];
      const std::string others =
          fmt::to_string(fmt::join(aspect.spellings | std::views::take(most_spellings), ", "));
      html += fmt::format(
          "<details class=row><summary><span>{}</span><span>{}</span><span "
          "class=plot>{}</span><span>{}</span></summary><div "
          "id=a{}><small>{}</small>{}</div></details>\n",
          their(aspect.name), aspect.count.mentions,
          split_bar(aspect.count, findings_.aspects[0].count.mentions),
          aspect.trend.change == Change::unclear
              ? percent(aspect.count.complaint_share()) + " complain"
              : trend_of(aspect.trend),
          i, others.empty() ? "" : "Also " + their(others),
          lists_of(aspect, fmt::format("a{}", i)));
    }
    return html + "</section>\n";
  }

 private:
  [[nodiscard]] std::string link(std::size_t theme) const {
    return fmt::format("<a href=#t{}>{}</a>", theme, heading_of(findings_.themes[theme]));
  }

  /// A theme that was found is named in a reviewer's words.
  static std::string heading_of(const Subject& theme) {
    return theme.side == Side::neither ? their(theme.name) : "“" + their(theme.name) + "”";
  }

  [[nodiscard]] std::string aspects_in(const Subject& theme) const {
    Names named;
    for (const std::size_t aspect : aspects_within(theme, findings_))
      named.push_back(
          fmt::format("<a href=#a{}>{}</a>", aspect, their(findings_.aspects[aspect].name)));
    return fmt::format("<small>{}</small>", fmt::join(named, ", "));
  }

  [[nodiscard]] std::optional<std::string> stars_trend() const {
    const Shift& stars = findings_.stars;
    if (stars.change == Change::unclear) return std::nullopt;
    return marked(stars.change, stars.to > stars.from,
                  fmt::format("{:.2f} to {:.2f}", stars.from, stars.to));
  }

  static std::string lists_of(const Subject& subject, const std::string& anchor) {
    return reviews_of(subject, Side::complaint, anchor + "c") +
           reviews_of(subject, Side::praise, anchor + "p") +
           reviews_of(subject, Side::neither, anchor + "n");
  }

  const Findings& findings_;
  const Count& all_;
  std::vector<std::size_t> costly_, liked_;
  std::set<std::size_t> aspects_;
};

std::string foot_of(const Findings& findings) {
  std::string html = "<footer><h2>About this report</h2>";
  for (const std::string& note : findings.notes)
    html += "<p class=soft>" + escaped(note) + "</p>\n";
  html +=
      "<p class=soft>A model read the reviews, and it is sometimes wrong, so check a surprise "
      "against the reviews behind it. A review counts once "
      "for each theme or thing that it speaks of, and a neutral mention counts on neither side. A "
      "likely range is a 95% interval: it allows for having few "
      "reviews, but not for the model's mistakes or for who chooses to write.</p>";
  if (findings.has_stars())
    html +=
        "<p class=soft>Stars lost is how far the mean rating would rise if the reviews with that "
        "complaint were rated like those with none. A review with "
        "several complaints is shared among them. It shows what goes with low ratings, and is no "
        "proof of their cause.</p>";
  return html + "<p>" + download("csv", "\ufeff" + as_csv(findings)) + "</p></footer>";
}

}  // namespace

std::string as_page(const Findings& findings, const std::string& title, const std::string& by) {
  const std::string dates = findings.dates
                                ? fmt::format(", from {} to {}", spoken_date(findings.dates->first),
                                              spoken_date(findings.dates->second))
                                : "";
  // The policy lets the page load nothing and run nothing, whatever a review says.
  const std::string top = fmt::format(R"(<!doctype html>
<html lang=en><meta charset=utf-8>
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<meta name=viewport content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style>
<h1>{}</h1>
<p class=soft>{}{}</p>
)",
                                      escaped(title), page_style, their(title),
                                      count_of(findings.reviews, "review"), dates);
  const Page page(findings);
  return top + page.headlines() + page.complaints() + page.praise() + page.trends(by) +
         page.comparison(by) + page.voices() + page.aspects() + foot_of(findings) + "</html>\n";
}

}  // namespace kan::insights
