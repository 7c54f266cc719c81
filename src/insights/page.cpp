#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "base/text.hpp"
#include "insights/figures.hpp"
#include "insights/plots.hpp"
#include "insights/style.hpp"

namespace kan::insights {
namespace {

constexpr std::size_t most_rows = 12;

std::string escaped(std::string text) {
  std::ranges::replace_if(
      text, [](char byte) { return byte == '\t' || byte == '\r' || byte == '\n'; }, ' ');
  return escape_html(text);
}

/// Set apart, so that its direction of writing stays its own.
std::string their(const std::string& text) { return "<bdi>" + escaped(text) + "</bdi>"; }

std::string range_of(const Count& count) {
  return fmt::format("{:.0f}–{}", 100 * count.interval().low, percent(count.interval().high));
}

std::string then_and_now(const Aspect& aspect) {
  return fmt::format("{} to {} complain", percent(aspect.earlier.complaint_share()),
                     percent(aspect.later.count.complaint_share()));
}

std::string quotes(const std::vector<Quote>& chosen, const char* side) {
  std::string html;
  for (const auto& [sentence, aspect, line, merit] :
       std::span(chosen).first(std::min<std::size_t>(2, chosen.size()))) {
    html += fmt::format(
        "<blockquote class={}><bdi>{}<mark>{}</mark>{}</bdi> "
        "<small>line&nbsp;{}</small></blockquote>",
        side, escaped(sentence.substr(0, aspect.begin)), escaped(std::string(aspect.of(sentence))),
        escaped(sentence.substr(aspect.end)), line);
  }
  return html;
}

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

class Page {
 public:
  explicit Page(const Findings& findings)
      : findings_(findings), aspects_(findings.aspects), blamed_(by_complaints(findings)) {
    blamed_.resize(std::min(blamed_.size(), most_rows));
    for (std::size_t i = 0; i < aspects_.size(); ++i) {
      if (i < most_rows || std::ranges::count(blamed_, i) > 0 ||
          aspects_[i].later.change != Change::unclear)
        shown_.push_back(i);
    }
  }

  [[nodiscard]] std::string headlines() const {
    std::string html;
    const auto tile = [&](const char* lead, const char* side, std::size_t place,
                          const std::string& figure) {
      html += fmt::format("<div><span class={}>{}</span><b>{}</b><small>{}</small></div>", side,
                          lead, link(place), figure);
    };
    const auto place_of_most = [&](const auto& measure) {
      return static_cast<std::size_t>(std::ranges::max_element(aspects_, {}, measure) -
                                      aspects_.begin());
    };
    if (const std::size_t best = place_of_most([](auto& one) { return one.count.positive; });
        aspects_[best].count.positive > 0)
      tile("Most praised", "good", best, "in " + count_of(aspects_[best].count.positive, "review"));
    if (!blamed_.empty())
      tile("Most blamed", "bad", blamed_[0],
           "in " + count_of(aspects_[blamed_[0]].count.negative, "review"));
    for (const Change change : {Change::better, Change::worse}) {
      const auto found =
          std::ranges::find(aspects_, change, [](auto& one) { return one.later.change; });
      const bool better = change == Change::better;
      if (found != aspects_.end())
        tile(better ? "Getting better" : "Getting worse", better ? "good" : "bad",
             found - aspects_.begin(), then_and_now(*found));
    }
    return "<div class=tiles id=headlines>" + html + "</div>\n";
  }

  [[nodiscard]] std::string rankings() const {
    std::string mentioned;
    for (std::size_t i = 0; i < std::min(aspects_.size(), most_rows); ++i) {
      const Count& count = aspects_[i].count;
      mentioned += fmt::format("<tr><th>{}<td>{}<td class=plot>{}\n", link(i), count.mentions,
                               split_bar(count, aspects_[0].count.mentions));
    }
    std::string blamed;
    for (const std::size_t i : blamed_) {
      const Count& count = aspects_[i].count;
      blamed += fmt::format("<tr><th>{}<td>{}<td>{} <small>{}</small><td class=plot>{}\n", link(i),
                            count.negative, percent(count.complaint_share()), range_of(count),
                            share_dot(count));
    }
    return fmt::format(
        "<div class=pair><section class=scroll id=mentions><h2>What they talk "
        "about</h2><table><thead><tr><th>Aspect<th>Reviews"
        "<th><span class=bad>■</span> complain <span class=good>■</span> "
        "praise<tbody>\n{}</table></section>\n"
        "<section class=scroll id=complaints><h2>What they complain "
        "of</h2><table><thead><tr><th>Aspect<th>Complaints"
        "<th colspan=2>Share of its mentions, and likely "
        "range<tbody>\n{}</table></section></div>\n",
        mentioned, blamed);
  }

  [[nodiscard]] std::string trends() const {
    constexpr std::size_t most_plots = 8;
    if (!findings_.middle) return "";
    std::vector<std::size_t> chosen = shown_;
    std::ranges::stable_partition(
        chosen, [&](auto i) { return aspects_[i].later.change != Change::unclear; });
    chosen.resize(std::min(chosen.size(), most_plots));
    std::string html = fmt::format(
        "<section id=trends><h2>What is changing</h2><p class=soft>The share of mentions that "
        "complain, by {}. The "
        "verdict compares reviews from {} on with those before.</p><div class=tiles>\n",
        findings_.period_name, iso_date(*findings_.middle));
    for (const std::size_t i : chosen) {
      const Change change = aspects_[i].later.change;
      const std::string verdict = marked(change, change == Change::better ? "Better" : "Worse") +
                                  ": " + then_and_now(aspects_[i]);
      html += fmt::format("<div><h3>{}</h3><small>{}</small>{}</div>\n", link(i),
                          change == Change::unclear ? "No clear change" : verdict,
                          history(aspects_[i], findings_));
    }
    return html + "</div></section>\n";
  }

  [[nodiscard]] std::string comparison(const std::string& by) const {
    constexpr std::size_t most_columns = 6;
    constexpr std::size_t most_groups = 30;
    if (findings_.groups.empty()) return "";
    const std::size_t columns = std::min(aspects_.size(), most_columns);
    std::string html = fmt::format(
        "<section id=groups><h2>By {}</h2><p class=soft>The share of mentions that complain, with "
        "its likely range. "
        "{} and {} mark those that are clearly unlike the rest.</p><div "
        "class=scroll><table><thead><tr><th><th>Reviews",
        their(by), marked(Change::worse, "Worse"), marked(Change::better, "better"));
    for (std::size_t i = 0; i < columns; ++i) html += "<th>" + link(i);
    html += "<tbody>\n";
    for (std::size_t group = 0; group < std::min(findings_.groups.size(), most_groups); ++group) {
      html += fmt::format("<tr><th>{}<td>{}", their(findings_.groups[group].name),
                          findings_.groups[group].reviews);
      for (const Aspect& aspect : std::span(aspects_).first(columns)) {
        const auto found = aspect.groups.find(group);
        html += "<td>";
        if (found == aspect.groups.end()) continue;
        const auto& [count, change] = found->second;
        html += fmt::format("{} <small>{}</small>",
                            marked(change, percent(count.complaint_share())), range_of(count));
      }
      html += "\n";
    }
    const std::string rest = findings_.groups.size() > most_groups
                                 ? "<p class=soft>The smaller ones are in the figures below.</p>"
                                 : "";
    return html + "</table></div>" + rest + "</section>\n";
  }

  [[nodiscard]] std::string voices() const {
    std::string html = "<section id=quotes><h2>In their words</h2><div class=pair>\n";
    for (const std::size_t i : shown_) {
      const Aspect& aspect = aspects_[i];
      const auto others =
          std::span(aspect.spellings).first(std::min<std::size_t>(5, aspect.spellings.size()));
      html += fmt::format(
          "<article id=a{}><h3>{} <small>{} praise, {} "
          "complain</small></h3><small>{}</small>{}{}</article>\n",
          i, their(aspect.name), aspect.count.positive, aspect.count.negative,
          others.empty() ? "" : "Also " + their(fmt::format("{}", fmt::join(others, ", "))),
          quotes(aspect.complaints, "bad"), quotes(aspect.praise, "good"));
    }
    return html + "</div></section>\n";
  }

 private:
  [[nodiscard]] std::string link(std::size_t place) const {
    const std::string name = their(aspects_[place].name);
    return std::ranges::count(shown_, place) == 0 ? name
                                                  : fmt::format("<a href=#a{}>{}</a>", place, name);
  }

  static std::string marked(Change change, const std::string& text) {
    if (change == Change::unclear) return text;
    return fmt::format("<strong class={}&nbsp;{}</strong>",
                       change == Change::better ? "good>▼" : "bad>▲", text);
  }

  const Findings& findings_;
  const std::vector<Aspect>& aspects_;
  std::vector<std::size_t> blamed_;
  std::vector<std::size_t> shown_;
};

}  // namespace

std::string as_page(const Findings& findings, const std::string& title, const std::string& by) {
  // The policy lets the page load nothing and run nothing, whatever a review says.
  std::string html = fmt::format(R"(<!doctype html>
<html lang=en><meta charset=utf-8>
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<meta name=viewport content="width=device-width, initial-scale=1">
<title>What customers say: {}</title>
<style>{}</style>
<h1>What customers praise and blame</h1>
<p class=soft>{} from {}, of which {} name something in particular.</p>
)",
                                 escaped(title), page_style, count_of(findings.reviews, "review"),
                                 their(title), findings.reviews_with_aspects);
  for (const std::string& warning : findings.warnings)
    html += "<aside>" + escaped(warning) + "</aside>\n";
  if (findings.aspects.empty())
    return html +
           "<p>No aspect was found. More reviews, or a list of aspects, may help.</p></html>\n";
  const Page page(findings);
  return html + page.headlines() + page.rankings() + page.trends() + page.comparison(by) +
         page.voices() +
         "<h2>How to read this</h2><p class=soft>A model read the reviews, and it is sometimes "
         "wrong, so check a surprise "
         "against the quotes. A review counts once for each thing that it names. A likely range is "
         "a 95% interval: it allows "
         "for having few reviews, but not for the model's mistakes or for who chooses to "
         "write.</p><p>" +
         download("csv", "\ufeff" + as_csv(findings)) + "</p></html>\n";
}

}  // namespace kan::insights
