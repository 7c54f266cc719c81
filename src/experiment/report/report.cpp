#include "experiment/report/report.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "experiment/report/comparison.hpp"
#include "experiment/report/plots.hpp"

namespace kan {
namespace {

using namespace reporting;

// The policy lets the page load nothing and run nothing, whatever a task is called.
constexpr std::string_view page_start = R"(<!doctype html>
<html lang=en><meta charset=utf-8>
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<meta name=viewport content="width=device-width, initial-scale=1">
<title>kan_dist report</title>
<style>
:root { color-scheme: light dark; --ink: #1c2430; --soft: #5b6675; --rule: #dde2e9; --page: #fff;
  --note: #fff6df; --paper: #8a4b00; --heat: #1558b0 }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --soft: #a2acba; --rule: #343c48;
  --page: #14181e; --note: #37301c; --paper: #f0b866; --heat: #7db4ff } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--page);
  max-width: 1120px; margin: 0 auto; padding: 12px 20px 60px; overflow-wrap: anywhere }
h1 { font-size: 26px; margin-bottom: 4px } h2 { font-size: 19px; margin: 34px 0 10px }
aside { background: var(--note); border-radius: 6px; padding: 9px 14px; margin: 10px 0 }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: 4px 26px 4px 0; text-align: left; border-bottom: 1px solid var(--rule) }
thead th { border-bottom: 2px solid var(--soft) } tbody th { font-weight: 500 }
.margin, .paper { font-size: 13px; color: var(--soft) } .paper { color: var(--paper) }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 1px 14px; font-size: 13px;
  color: var(--soft) } dt { font-weight: 600 } dd { margin: 0 }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr));
  gap: 18px 36px }
figure { margin: 0; break-inside: avoid } figcaption { font-size: 14px; margin-bottom: 8px }
svg { width: 100% } svg text { font-size: 11px; fill: var(--soft) } rect { fill: var(--heat) }
.grid { stroke: var(--rule) } .zero { stroke: var(--soft) } circle { fill: currentColor }
.line { fill: none; stroke: currentColor; stroke-width: 1.8; pointer-events: none }
.line.dashed { stroke-dasharray: 5 4 }
.legend { font-size: 13px; margin: 4px 0 } .legend span { margin-right: 10px; display: inline-block }
i { display: inline-block; width: 16px; border-top: 3px solid; margin: 0 5px 3px 0 }
i.dashed { border-top-style: dotted }
.c0 { color: #2a78d6 } .c1 { color: #eb6834 } .c2 { color: #8b8f98 } .c3 { color: #1baf7a }
.c4 { color: #d9a400 } .c5 { color: #e87ba4 } .c6 { color: #8a63d2 } .c7 { color: #a0683c }
.c8 { color: var(--ink) } .c9 { color: #4cc3e0 } .c10 { color: #d1263f } .c11 { color: #0b7a3e }
</style>
<h1>Lifelong sentiment classification</h1>
)";

std::string aside(std::string_view id, std::string_view lead, const Names& phrases) {
  if (phrases.empty()) return "";
  return fmt::format("<aside id={}><b>{}</b> {}.</aside>\n", id, lead,
                     escape_html(fmt::format("{}", fmt::join(phrases, "; "))));
}

std::string page(const Comparison& comparison, const std::vector<Table>& tables) {
  std::string html(page_start);
  html += fmt::format(
      "<p>{} of {} on {}.", count_of(comparison.collection.runs().size(), "finished run"),
      count_of(comparison.methods.size(), "method"), count_of(comparison.length, "task"));
  if (comparison.on_papers_corpus) {
    html +=
        " Figures <span class=paper>[in brackets]</span> are those of Ke, Liu, Wang and Shu "
        "(2020), on 24 Amazon tasks.";
  }
  html += "</p>\n" + aside("departures",
                           comparison.on_papers_corpus ? "Differs from the paper:" : "Note:",
                           comparison.departures);
  html += aside("unfinished", "Incomplete:", comparison.collection.gaps());
  for (const Table& table : tables) html += to_html(table);
  return html + plots_html(comparison) + "</html>\n";
}

}  // namespace

std::string report_text(const Collection& collection, const Settings& paper) {
  const Comparison comparison(collection, paper);
  std::string text = results_table(collection.runs());
  for (const Table& table : make_tables(comparison)) text += "\n" + to_text(table);
  if (!comparison.departures.empty()) {
    text += fmt::format(
        "\n{}:\n  {}\n",
        comparison.on_papers_corpus ? "This differs from the paper's experiment" : "Note",
        fmt::join(comparison.departures, "\n  "));
  }
  return text;
}

void write_report(const Collection& collection, const Settings& paper, const Path& folder) {
  const Comparison comparison(collection, paper);
  const std::vector<Table> tables = make_tables(comparison);
  // These can be made again, so they are not worth a sync each.
  const auto publish = [](const Path& path, const std::string& text) {
    PendingFile file(path);
    file.write(text);
    file.publish();
  };
  const Path place = folder / "tables";
  make_folder(place);
  // Not every experiment has these, and another's must not stay beside its tables.
  for (const char* file : {"masks.csv", "masks.tex", "table3.csv", "table3.tex"})
    remove(place / file);
  std::string comments;
  std::string notes = csv_line({"table", "term", "meaning"});
  for (const Names& phrases : {comparison.departures, collection.gaps()}) {
    for (const std::string& phrase : phrases) {
      comments += fmt::format("% {}: {}\n",
                              comparison.on_papers_corpus ? "Unlike the paper" : "Note", phrase);
      notes += csv_line({"all", comparison.on_papers_corpus ? "unlike the paper" : "note", phrase});
    }
  }
  for (const Table& table : tables) {
    publish(place / (table.file + ".csv"), to_csv(table));
    publish(place / (table.file + ".tex"), comments + to_latex(table));
    for (const auto& [term, meaning] : table.definitions)
      notes += csv_line({table.file, term, meaning});
  }
  publish(place / "notes.csv", notes);
  publish(folder / "report.html", page(comparison, tables));
}

}  // namespace kan
