#include "experiment/report/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "experiment/metrics.hpp"
#include "experiment/statistics.hpp"

namespace kan::reporting {
namespace {

using Replacements = std::map<char, std::string_view>;

std::string replace(std::string_view text, const Replacements& replacements) {
  std::string result;
  for (const char letter : printable(text)) {
    result +=
        replacements.contains(letter) ? replacements.at(letter) : std::string_view(&letter, 1);
  }
  return result;
}

std::string escape_latex(std::string_view text) {
  // Brackets and stars would be taken for arguments of the line break before them.
  static const Replacements replacements{{'\\', "\\textbackslash{}"},
                                         {'~', "\\textasciitilde{}"},
                                         {'^', "\\textasciicircum{}"},
                                         {'<', "\\textless{}"},
                                         {'>', "\\textgreater{}"},
                                         {'|', "\\textbar{}"},
                                         {'&', "\\&"},
                                         {'%', "\\%"},
                                         {'$', "\\$"},
                                         {'#', "\\#"},
                                         {'_', "\\_"},
                                         {'{', "\\{"},
                                         {'}', "\\}"},
                                         {'[', "{[}"},
                                         {']', "{]}"},
                                         {'*', "{*}"}};
  return replace(text, replacements);
}

/// What stands before and after a cell's margin, and its published figure.
struct Markup {
  std::string_view before_margin, after_margin, before_paper, after_paper;
};

std::string spell_cell(const Cell& cell, const Column& column, const Markup& markup) {
  std::string text = column.spell(cell.value);
  if (cell.margin && column.notation == Notation::share) {
    text += fmt::format("{}{}{}", markup.before_margin,
                        cell.is_too_unsure() ? "?" : fmt::format("{:.3f}", *cell.margin),
                        markup.after_margin);
  }
  if (cell.paper) {
    text +=
        fmt::format("{}{}{}", markup.before_paper, column.spell(cell.paper), markup.after_paper);
  }
  return text;
}

/// The headings and then each row, with the names passed through `escape`.
std::vector<Names> spell_rows(const Table& table, const Markup& markup,
                              std::string (*escape)(std::string_view)) {
  std::vector<Names> rows{{escape(table.row_heading)}};
  for (const Column& column : table.columns) rows[0].push_back(escape(column.heading));
  for (const Row& row : table.rows) {
    Names& cells = rows.emplace_back(Names{escape(row.name)});
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      cells.push_back(spell_cell(row.cells.at(i), table.columns[i], markup));
    }
  }
  return rows;
}

}  // namespace

Cell cell_of(const std::vector<double>& values, std::optional<double> paper) {
  if (values.empty()) return {.paper = paper};
  return {mean(values), confidence_margin(values), paper};
}

std::string Column::spell(std::optional<double> figure) const {
  if (!figure) return "-";
  switch (notation) {
    case Notation::whole:
      return fmt::format("{:.0f}", *figure);
    case Notation::tenths:
      return fmt::format("{:.1f}", *figure);
    case Notation::millions:
      return *figure < 1e5 ? fmt::format("{:.0f}", *figure) : fmt::format("{:.2f}M", *figure / 1e6);
    case Notation::p_value:
      return *figure < 1e-3 ? fmt::format("{:.1e}", *figure) : fmt::format("{:.4f}", *figure);
    default:
      return fmt::format("{:.4f}", *figure);
  }
}

std::string to_text(const Table& table) {
  std::vector<Names> legend;
  legend.reserve(table.definitions.size());
  for (const auto& [term, meaning] : table.definitions) legend.push_back({term, meaning});
  return fmt::format("{}\n\n{}\n{}", table.title,
                     format_table(spell_rows(table, {" ±", "", " [", "]"}, printable)),
                     format_table(legend, 2));
}

std::string to_csv(const Table& table) {
  std::vector<Names> lines{{table.row_heading}};
  for (const Row& row : table.rows) lines.push_back({row.name});
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    for (const auto& [part, suffix] :
         {std::pair{&Cell::value, ""}, {&Cell::margin, " ci95"}, {&Cell::paper, " paper"}}) {
      const auto has = [&, member = part](const Row& row) {
        return (row.cells[i].*member).has_value();
      };
      if (part != &Cell::value && std::ranges::none_of(table.rows, has)) continue;
      lines[0].push_back(table.columns[i].heading + suffix);
      for (std::size_t row = 0; row < table.rows.size(); ++row) {
        const std::optional<double> figure = table.rows[row].cells[i].*part;
        lines[row + 1].push_back(figure ? fmt::format("{:.10g}", *figure) : "");
      }
    }
  }
  std::string text;
  for (const Names& line : lines) text += csv_line(line);
  return text;
}

std::string to_latex(const Table& table) {
  std::string text = fmt::format("% {}\n", table.title);
  for (const auto& [term, meaning] : table.definitions)
    text += fmt::format("% {}: {}\n", term, meaning);
  text +=
      fmt::format("\\begin{{tabular}}{{l{}}}\n\\hline\n", std::string(table.columns.size(), 'r'));
  const auto rows = spell_rows(table, {" $\\pm$ ", "", " [", "]"}, escape_latex);
  for (const Names& row : rows) {
    text +=
        fmt::format("{} \\\\\n{}", fmt::join(row, " & "), &row == rows.data() ? "\\hline\n" : "");
  }
  return text + "\\hline\n\\end{tabular}\n";
}

std::string to_html(const Table& table) {
  const auto rows = spell_rows(
      table, {" <span class=margin>±", "</span>", " <span class=paper>[", "]</span>"}, escape_html);
  std::string html = fmt::format(
      "<section id={}><h2>{}</h2><div class=scroll><table><thead><tr><th scope=col>{}</thead>\n",
      table.file, escape_html(table.title), fmt::join(rows[0], "<th scope=col>"));
  for (const Names& row : std::span(rows).subspan(1)) {
    html += fmt::format("<tr><th scope=row>{}\n", fmt::join(row, "<td>"));
  }
  html += "</table></div><dl>";
  for (const auto& [term, meaning] : table.definitions) {
    html += fmt::format("<dt>{}<dd>{}", escape_html(term), escape_html(meaning));
  }
  return html + "</dl></section>\n";
}

}  // namespace kan::reporting
