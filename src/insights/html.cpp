#include "insights/html.hpp"
#include <algorithm>
#include <set>
#include "base/text.hpp"

namespace kan::insights {

namespace {

const char* colour_of(Side side) {
  constexpr std::array colours{"bad", "plain", "good"};
  return colours.at(static_cast<int>(side) + 1);
}

std::string with_mark(const Quote& quote) {
  const auto& [passage, aspect, id, line, merit] = quote;
  if (aspect.end == 0) return their(passage);
  return fmt::format("<bdi>{}<mark>{}</mark>{}</bdi>", escaped(passage.substr(0, aspect.begin)),
                     escaped(std::string(aspect.of(passage))), escaped(passage.substr(aspect.end)));
}

}  // namespace

std::string escaped(std::string text) {
  std::ranges::replace_if(
      text, [](char byte) { return byte == '\t' || byte == '\r' || byte == '\n'; }, ' ');
  return escape_html(text);
}

std::string their(const std::string& text) { return "<bdi>" + escaped(text) + "</bdi>"; }

std::string marked(Change change, bool rises, const std::string& text) {
  if (change == Change::unclear) return text;
  return fmt::format("<strong class={}>{}&nbsp;{}</strong>",
                     change == Change::better ? "good" : "bad", rises ? "▲" : "▼", text);
}

std::string quotes_of(const Subject& subject, Side side, std::size_t most) {
  std::string html;
  std::set<std::string_view> shown;
  if (!subject.quotes.contains(side)) return html;
  for (const Quote& quote : subject.quotes.at(side)) {
    if (shown.size() < most && shown.insert(quote.passage).second)
      html += fmt::format("<blockquote class={}>{} <small>#{}</small></blockquote>",
                          colour_of(side), with_mark(quote), their(quote.id));
  }
  return html;
}

std::string reviews_of(const Subject& subject, Side side, const std::string& anchor) {
  if (!subject.quotes.contains(side)) return "";
  const std::vector<Quote>& quotes = subject.quotes.at(side);
  const Count& count = subject.count;
  const std::array sizes{count.negative, count.mentions - count.negative - count.positive,
                         count.positive};
  constexpr std::array names{"Complaints", "Neutral", "Praise"};
  const std::size_t index = static_cast<int>(side) + 1;
  std::string html =
      fmt::format("<details><summary class={}>{}: {}</summary><ol id={}>", colour_of(side),
                  names.at(index), count_of(sizes.at(index), "review"), anchor);
  for (const Quote& quote : quotes)
    html += fmt::format("<li><small>#{}</small> {}", their(quote.id), with_mark(quote));
  html += "</ol>";
  if (std::ssize(quotes) < sizes.at(index))
    html += fmt::format(
        "<small>These are the {} most typical. The report as a workbook lists them all.</small>",
        quotes.size());
  return html + "</details>";
}

}  // namespace kan::insights
