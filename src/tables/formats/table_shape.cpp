#include "tables/formats/table_shape.hpp"

#include <algorithm>
#include <cctype>
#include <functional>

#include "base/text.hpp"
#include "tables/formats/header.hpp"

namespace kan::formats {
namespace {

using Rows = std::vector<Row>;

Rows cut_sample(std::string_view sample, const Dialect& dialect, bool whole_file) {
  constexpr std::size_t enough = 2000;
  Rows rows;
  for (std::int64_t line = 1; !sample.empty() && rows.size() < enough;) {
    // A quote that the sample does not close is either stray, or cut off by the sample's end.
    auto row = cut_row(sample, dialect, false);
    if (!row || (row->unclosed && !whole_file && !rows.empty())) break;
    row->line = line;
    line += std::ranges::count(sample.substr(0, row->bytes), '\n');
    sample.remove_prefix(std::min(row->bytes, sample.size()));
    if (!row->blank()) rows.push_back(std::move(*row));
  }
  return rows;
}

struct Candidate {
  TableShape shape;
  int known_names = 0;

  [[nodiscard]] auto merit() const {
    const bool divides = shape.dialect.width > 1;
    // Reviews hold commas and semicolons by chance, but hardly tabs.
    const bool tabs = divides && shape.dialect.separator == '\t' && shape.regularity >= 0.5;
    return std::tuple(divides, known_names > 1, tabs, shape.regularity, known_names);
  }
};

/// The first empty column beyond which few rows have anything: that is a note beside the table.
std::size_t find_margin(const Rows& rows) {
  std::vector<std::size_t> filled;
  for (const Row& row : rows) {
    filled.resize(std::max(filled.size(), row.cells.size()));
    for (std::size_t column = 0; column < row.cells.size(); ++column)
      filled[column] += row.cells[column].empty() ? 0 : 1;
  }
  std::size_t margin = most_columns;
  for (std::size_t column = filled.size(); column > 1 && 3 * filled[column - 1] <= rows.size();
       --column) {
    // However few have answered it, a column of text or labels is no note.
    const auto is_named = [&](const Row& row) {
      return is_fitting_name(row.at(column - 1), Role::text) ||
             is_fitting_name(row.at(column - 1), Role::label);
    };
    if (filled[column - 1] > 0 && is_named(rows[0])) break;
    if (filled[column - 1] == 0) margin = column - 1;
  }
  return margin;
}

Candidate try_dialect(std::string_view sample, bool whole_file, const Dialect& given,
                      const Input& input) {
  TableShape shape{.dialect = given, .whole_file = whole_file};
  Dialect& dialect = shape.dialect;
  Rows rows = cut_sample(sample, dialect, whole_file);
  const bool is_parquet = input.lines.container() == Container::parquet;
  if (!is_parquet) dialect.margin = find_margin(rows);
  std::size_t widest = 0;
  for (Row& row : rows) {
    row.drop_notes(dialect.margin);
    widest = std::max(widest, row.cells.size());
  }
  std::erase_if(rows, std::mem_fn(&Row::blank));
  for (Row& row : rows) row.cells.resize(dialect.is_typed ? widest : row.cells.size());
  const Header header = is_parquet && !rows.empty() ? Header{0} : find_header(rows, input);
  dialect.width = usual_width(rows);
  if (header.row) {
    const auto first = rows.begin() + static_cast<std::ptrdiff_t>(*header.row);
    const std::span<const Row> below(first + 1, rows.end());
    const auto subheaders = below.first(is_parquet ? 0 : count_subheaders(*first, below));
    shape.titles.assign(rows.begin(), first);
    shape.subheaders.assign(subheaders.begin(), subheaders.end());
    shape.header = *first;
    shape.names = names_in(*first, subheaders);
    // The last column may have no name.
    dialect.width = std::max(Row{shape.names}.filled_width(),
                             std::min(shape.names.size(), commonest_width(below)));
    rows.erase(rows.begin(), first + 1 + std::ssize(subheaders));
  }
  if (dialect.is_typed) dialect.width = widest;
  // R leaves the column of row names out of the header.
  const auto has_one_more = [&](const Row& row) { return row.fits(dialect.width + 1); };
  if (shape.header && dialect.width > 1 && usual_width(rows) == dialect.width + 1 &&
      rows[0].cells[0] == "1" && std::ranges::all_of(rows, has_one_more)) {
    shape.header->cells.emplace(shape.header->cells.begin());
    shape.names.emplace(shape.names.begin());
    ++dialect.width;
  }
  const auto count = static_cast<double>(rows.size());
  std::erase_if(rows, [&](const Row& row) { return row.unclosed || !row.fits(dialect.width); });
  shape.regularity = count == 0 ? 1 : static_cast<double>(rows.size()) / count;
  shape.rows = std::move(rows);
  return {std::move(shape), header.known_names};
}

Candidate try_separator(std::string_view sample, bool whole_file, char separator,
                        const Input& input) {
  const bool tabs = separator == '\t' || (separator == '\n' && input.named_tsv);
  return try_dialect(sample, whole_file, {separator, input.options.quotes, tabs}, input);
}

/// Whether each has a space after it or stands in a number such as 1,000, as in prose.
bool is_punctuation(char separator, std::string_view sample) {
  const auto is_digit = [&](std::size_t at) {
    return at < sample.size() && std::isdigit(static_cast<unsigned char>(sample[at])) != 0;
  };
  for (std::size_t at = 0; (at = sample.find(separator, at)) < sample.size() - 1; ++at) {
    const bool in_number = is_digit(at - 1) && is_digit(at + 1) && is_digit(at + 2) &&
                           is_digit(at + 3) && !is_digit(at + 4);
    if (sample[at + 1] != ' ' && !in_number) return false;
  }
  return separator != '\t';
}

}  // namespace

TableShape find_shape(Input& input) {
  input.lines.whole_lines();
  std::string_view sample = input.sample();
  const bool whole_file = input.lines.ended() && sample.size() == input.lines.unread().size();
  if (!whole_file) sample = sample.substr(0, sample.rfind('\n') + 1);

  if (input.lines.container() != Container::text)
    return try_dialect(sample, whole_file, {.separator = '\n', .is_typed = true}, input).shape;

  // In order of how unlikely it is that every line holds as many by chance.
  const std::string separators =
      input.options.separator ? std::string{*input.options.separator} : "\t;|,";
  std::optional<Candidate> best;
  for (const char separator : separators) {
    if (best && sample.find(separator) == std::string_view::npos) continue;
    Candidate candidate = try_separator(sample, whole_file, separator, input);
    if (!best || candidate.merit() > best->merit()) best = std::move(candidate);
  }
  if (!best) throw Error("no separator was tried");

  // Reviews alone, whose commas divide nothing.
  Candidate single = try_separator(sample, whole_file, '\n', input);
  const bool unnamed_prose =
      !best->shape.header &&
      (best->shape.regularity < 1 || is_punctuation(best->shape.dialect.separator, sample));
  const bool named_alone = single.known_names > 0 && best->known_names < 2 &&
                           (!best->shape.header || best->shape.header->line > 1);
  const bool one_column =
      best->shape.dialect.width == 1 ||
      (!input.labelled() && !input.options.separator && (unnamed_prose || named_alone));
  return std::move(one_column ? single.shape : best->shape);
}

bool looks_like_table(Input& input) {
  const TableShape shape = find_shape(input);
  if (shape.dialect.width < 2) return false;
  if (!shape.header) return shape.dialect.separator == '\t';
  // Alone, such a line is more likely a review than the header of nothing.
  return names(*shape.header, Role::text, {}) && !shape.rows.empty() &&
         !is_punctuation(shape.dialect.separator, input.sample());
}

}  // namespace kan::formats
