// CSV, TSV, and the cells of a workbook or of Parquet.
#include <algorithm>

#include "base/text.hpp"
#include "tables/formats/chooser.hpp"
#include "tables/formats/table_shape.hpp"

namespace kan::formats {
namespace {

std::string name_of(char separator) {
  if (separator == '\n') return "";
  return separator == '\t' ? "tab" : printable(std::string{separator});
}

class Table final : public Parser {
 public:
  explicit Table(Input& input) : input_(input) {
    const bool is_text = input.lines.container() == Container::text;
    if (is_text) obey_separator_line();
    const std::int64_t lines_above = input.lines.line_number();
    const TableShape shape = find_shape(input);
    dialect_ = shape.dialect;
    if (is_text) input.reading.format = dialect_.tabs ? "tsv" : "csv";
    input.reading.separator = name_of(dialect_.separator);
    if (trim(input.lines.unread()).empty() ||
        (!shape.header && shape.rows.empty() && shape.regularity == 1)) {
      return;
    }
    if (dialect_.width > most_columns) {
      input.refuse(1, worded("there are over {} columns; check `data.separator`", most_columns));
    }
    if (dialect_.width == 1 && input.labelled()) {
      input.refuse(1,
                   worded("the file has no labels, which are needed here: each line is one "
                          "column. Add a column of labels or, if a mark other than a tab, comma, "
                          "semicolon or bar sets them off, give `data.separator`"));
    }
    Sample sample{.rows = shape.rows, .width = dialect_.width, .whole_file = shape.whole_file};
    if (shape.header) {
      pass_header(shape, *shape.header, lines_above);
      sample.line = input.reading.header_line;
      sample.names = shape.names;
      sample.names.resize(dialect_.width);
    }
    columns_ = choose_columns(sample, input);
    columns_.describe(sample.names, input.reading);
    for (std::size_t column = 0; input.options.keeps_cells && column < dialect_.width; ++column)
      input.reading.columns.push_back(header_.empty()
                                          ? fmt::format("column {}", column + 1)
                                          : input.decode(sample.names[column], sample.line));
  }

  std::optional<Record> next() override {
    while (const auto row = next_row()) {
      if (row->blank() && !is_empty_review()) {
        input_.reading.ignored["blank"].add(row->line);
      } else if (repeats_header(*row)) {
        input_.reading.ignored["repeated header"].add(row->line);
      } else {
        return to_record(*row);
      }
    }
    return std::nullopt;
  }

 private:
  /// Excel takes the separator from a first line such as "sep=;".
  void obey_separator_line() {
    const std::string_view lines = input_.lines.whole_lines();
    const std::string_view line = lines.substr(0, lines.find_first_of("\r\n"));
    if (line.size() != 5 || !ascii_lower(line).starts_with("sep=")) return;
    if (!input_.options.separator) input_.options.separator = line.back();
    input_.lines.next();
    input_.reading.ignored["title"].add(1);
  }

  void pass_header(const TableShape& shape, const Row& header, std::int64_t lines_above) {
    header_ = header.cells;
    header_.resize(dialect_.width);
    Reading& reading = input_.reading;
    reading.header_line = lines_above + header.line;
    for (const Row& title : shape.titles) reading.ignored["title"].add(lines_above + title.line);
    for (const Row& row : shape.subheaders)
      reading.ignored["further header"].add(lines_above + row.line);
    const Row& last = shape.subheaders.empty() ? header : shape.subheaders.back();
    while (input_.lines.line_number() + 1 < lines_above + last.line) input_.lines.next();
    input_.lines.skip(last.bytes);
  }

  std::optional<Row> next_row() {
    LineReader& lines = input_.lines;
    for (std::string_view text; !(text = lines.whole_lines()).empty(); lines.read_more()) {
      // A stray quote in a TSV must not hold up an answer.
      const bool may_wait = input_.labelled() || lines.more_is_ready() || !dialect_.tabs ||
                            dialect_.quotes.has_value();
      const bool has_room = lines.unread().size() <= LineReader::longest_line;
      if (auto row = cut_row(text, dialect_, !lines.ended() && has_room && may_wait)) {
        row->line = lines.line_number() + 1;
        has_quotes_ = text.starts_with('"');
        lines.skip(row->bytes);
        row->drop_notes(dialect_.margin);
        return row;
      }
    }
    return std::nullopt;
  }

  /// In Parquet, and above other rows in a table of one column, a blank row keeps the answers
  /// beside their rows.
  [[nodiscard]] bool is_empty_review() const {
    const LineReader& lines = input_.lines;
    if (lines.container() == Container::parquet) return true;
    return dialect_.width == 1 && !columns_.text.empty() &&
           (has_quotes_ || !lines.ended() ||
            lines.unread().find_first_not_of(" \t\r\n") != std::string::npos);
  }

  [[nodiscard]] bool repeats_header(const Row& row) const {
    const auto same = [](std::string_view name, std::string_view cell) {
      return ascii_lower(name) == ascii_lower(cell.starts_with("\ufeff") ? cell.substr(3) : cell);
    };
    return header_.size() > 1 && row.fits(header_.size()) &&
           std::equal(header_.begin(), header_.end(), row.cells.begin(), same);
  }

  /// A malformed row goes back to its owner too, with what is over in its last column.
  void keep_for_a_fault(const Row& row) {
    Names& cells = input_.last_cells;
    cells.assign(input_.reading.columns.size(), "");
    for (std::size_t i = 0; i < row.cells.size() && !cells.empty(); ++i) {
      if (i >= cells.size()) cells.back() += dialect_.separator;
      cells[std::min(i, cells.size() - 1)] +=
          is_utf8(row.cells[i]) ? row.cells[i] : printable(row.cells[i]);
    }
  }

  Record to_record(const Row& row) {
    keep_for_a_fault(row);
    if (row.unclosed || columns_.text.empty()) {
      throw BadRecord(
          row.line,
          worded("a quote opens here and does not close at the end of its cell; close it, or "
                 "give `data.quotes` no"));
    }
    const std::size_t last_needed =
        std::max({std::ranges::max(columns_.text),
                  input_.labelled() ? columns_.label.value_or(0) : 0, columns_.id.value_or(0)});
    if (row.filled_width() > dialect_.width || row.cells.size() <= last_needed) {
      throw BadRecord(
          row.line,
          worded("found {} where the table has {}; put text that holds a separator ({}) or a "
                 "line break in quotes, or give `data.separator`",
                 count_of(std::min(row.cells.size(), most_columns), "column"), dialect_.width,
                 input_.reading.separator));
    }
    const auto cell = [&](std::size_t column) {
      return column < row.cells.size() ? input_.decode(row.cells[column], row.line) : "";
    };
    Record record = columns_.read(cell);
    record.identity =
        hash_of(columns_.identity, [&](std::size_t column) { return row.at(column); });
    for (std::size_t column = 0; column < input_.reading.columns.size(); ++column)
      record.cells.push_back(cell(column));
    record.line = row.line;
    return record;
  }

  Input& input_;
  Dialect dialect_;
  Columns columns_;
  Names header_;
  bool has_quotes_ = false;
};

}  // namespace

std::unique_ptr<Parser> parse_table(Input& input) { return std::make_unique<Table>(input); }

}  // namespace kan::formats
