#include "tables/formats/table_shape.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "tables/formats/column_names.hpp"
#include "tables/formats/columns.hpp"

namespace kan::formats {
namespace {

using Rows = std::vector<Row>;

constexpr std::size_t most_title_lines = 20;

Rows cut_sample(std::string_view sample, const Dialect& dialect, bool whole_file) {
  constexpr std::size_t enough = 2000;
  Rows rows;
  for (std::int64_t line = 1; !sample.empty() && rows.size() < enough;) {
    // A quote that the sample does not close is either stray, or cut off by the sample's end.
    auto row = cut_row(sample, dialect, false);
    if (!row || (row->unclosed && !whole_file && !rows.empty())) break;
    row->line = line;
    line += std::ranges::count(sample.substr(0, row->bytes), '\n');
    sample.remove_prefix(row->bytes);
    if (!row->blank()) rows.push_back(std::move(*row));
  }
  return rows;
}

/// The most common width above one; of two as common, the one that comes first.
std::size_t usual_width(std::span<const Row> rows) {
  std::map<std::size_t, std::size_t> counts;
  for (const Row& row : rows) ++counts[row.filled_width()];
  counts[1] = 0;
  std::size_t width = 1;
  for (const Row& row : rows) {
    if (counts[row.filled_width()] > counts[width]) width = row.filled_width();
  }
  // An optional column at the end.
  for (const Row& row : rows) {
    const auto allows = [&](const Row& other) { return other.fits(row.filled_width()); };
    if (row.filled_width() > width && std::ranges::all_of(rows, allows)) width = row.filled_width();
  }
  return width;
}

bool names(const Row& row, Role role, const Names& wanted) {
  return std::ranges::any_of(row.cells, [&](const std::string& name) {
    const auto is_wanted = [&](auto& one) {
      return !one.empty() && !parse_number<int>(one) && same_name(name, one);
    };
    return is_usual_name(name, role) || std::ranges::any_of(wanted, is_wanted);
  });
}

/// "Customer Review" may as well be one, so all the cells must be short and none a number.
bool has_fitting_names(const Row& row) {
  const auto any_fits = [&](Role role) {
    return std::ranges::any_of(row.cells, [&](auto& cell) { return is_fitting_name(cell, role); });
  };
  return row.cells.size() > 1 && (any_fits(Role::text) || any_fits(Role::label)) &&
         std::ranges::all_of(row.cells, [](const std::string& cell) {
           const LabelMeaning meaning = meaning_of(cell);
           return std::ranges::count(cell, ' ') < 3 && std::isinf(meaning.first) &&
                  !is_sentiment_word(meaning);
         });
}

/// Whether a cell ends a sentence, as no column's name does.
bool has_sentence(const Row& row) {
  return std::ranges::any_of(row.cells, [](const std::string& cell) {
    const std::size_t stop = cell.find_last_of(".!");
    return stop != std::string::npos && (stop + 1 == cell.size() || cell[stop + 1] == ' ') &&
           cell.find(' ') < stop && !cell.substr(0, stop).ends_with("No");
  });
}

/// The header that pandas gives to columns without names: 0, 1, 2.
bool counts_columns(const Row& row) {
  const std::size_t first = row.cells[0].empty() ? 1 : 0;
  for (std::size_t column = first; column < row.cells.size(); ++column) {
    if (row.cells[column] != std::to_string(column - first)) return false;
  }
  return row.cells.size() > 1;
}

/// Whether the first row is all short words, and has a label that no other row shares.
bool stands_apart(std::span<const Row> rows, std::size_t width) {
  Rows below;
  std::ranges::copy_if(rows.subspan(1), std::back_inserter(below),
                       [&](const Row& row) { return row.fits(width); });
  const auto could_be_name = [](const std::string& cell) {
    return std::ranges::count(cell, ' ') < 4 && std::isinf(meaning_of(cell).first);
  };
  if (below.empty() || !rows[0].fits(width) || !std::ranges::all_of(rows[0].cells, could_be_name)) {
    return false;
  }
  const std::size_t column = least_varied_column(below, width);
  std::set<LabelMeaning> labels;
  for (const Row& row : below) labels.insert(meaning_of(row.cells[column]));
  const bool numbers = labels.rbegin()->second.empty();
  // One other label may only mean that the file is sorted.
  return !rows[0].cells[column].empty() && !labels.contains(meaning_of(rows[0].cells[column])) &&
         (numbers || (labels.size() > 1 && below.size() >= 2 * labels.size()));
}

struct Header {
  std::optional<std::size_t> row;
  int known_names = 0;
};

/// One name may be a word of a review. A header also stands above regular rows, holds none of their
/// values, and has no tab left in it.
bool could_head(std::span<const Row> rows, std::size_t width) {
  const Row& first = rows[0];
  const auto fitting = std::ranges::count_if(rows, [&](const Row& row) { return row.fits(width); });
  if (3 * fitting < 2 * std::ssize(rows)) return false;
  for (std::size_t column = 0; column < first.cells.size(); ++column) {
    const std::string& cell = first.cells[column];
    const auto repeats = [&](const Row& row) {
      return row.cells != first.cells && column < row.cells.size() && row.cells[column] == cell;
    };
    if (cell.find('\t') != std::string::npos ||
        (!cell.empty() && std::ranges::any_of(rows, repeats))) {
      return false;
    }
  }
  return true;
}

Header find_header(const Rows& rows, const Input& input) {
  const ReadOptions& options = input.options;
  if (rows.empty() || !options.header.value_or(true)) return {};
  const std::size_t width = usual_width(rows);
  for (std::size_t i = 0; i < std::min(rows.size(), most_title_lines + 1); ++i) {
    const Row& row = rows[i];
    const bool text = names(row, Role::text, options.text_columns);
    const bool label = names(row, Role::label, {options.label_column});
    const bool id = names(row, Role::id, {options.id_column});
    const int known = int{text} + int{label} + int{id};
    const auto from_here = std::span(rows).subspan(i);
    // Titles are passed over, so it takes more to believe in them.
    const bool credible =
        i == 0 || (from_here.size() > 1 && could_head(from_here, row.filled_width()));
    if (known > 1 && credible) return {i, known};
    // A title has fewer cells than the table, even if a spreadsheet has padded it.
    if (row.filled_width() < width) continue;
    if (options.header || counts_columns(row)) return {i, known};
    if (!credible || !could_head(from_here, width)) break;
    const bool is_named = label || (known > 0 && !input.labelled());
    if ((is_named && (input.labelled() || !has_sentence(row))) ||
        (from_here.size() > 1 && has_fitting_names(row)) || stands_apart(from_here, width))
      return {i, known};
    break;
  }
  return {};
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

Candidate try_separator(std::string_view sample, bool whole_file, char separator,
                        const Input& input) {
  TableShape shape{.dialect = {separator, input.options.quotes}, .whole_file = whole_file};
  shape.dialect.tabs = separator == '\t' || (separator == '\n' && input.named_tsv);
  Dialect& dialect = shape.dialect;
  Rows rows = cut_sample(sample, dialect, whole_file);
  const Header header = find_header(rows, input);
  if (header.row) {
    const auto first = rows.begin() + static_cast<std::ptrdiff_t>(*header.row);
    shape.titles.assign(rows.begin(), first);
    shape.header = *first;
    rows.erase(rows.begin(), first + 1);
  }
  dialect.width = shape.header ? shape.header->filled_width() : usual_width(rows);
  // R leaves the column of row names out of the header.
  const auto has_one_more = [&](const Row& row) { return row.fits(dialect.width + 1); };
  if (shape.header && dialect.width > 1 && usual_width(rows) == dialect.width + 1 &&
      rows[0].cells[0] == "1" && std::ranges::all_of(rows, has_one_more)) {
    shape.header->cells.emplace(shape.header->cells.begin());
    ++dialect.width;
  }
  const auto count = static_cast<double>(rows.size());
  std::erase_if(rows, [&](const Row& row) { return row.unclosed || !row.fits(dialect.width); });
  shape.regularity = count == 0 ? 1 : static_cast<double>(rows.size()) / count;
  shape.rows = std::move(rows);
  return {std::move(shape), header.known_names};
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
