#include "tables/formats/rows.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "tables/readers/cells.hpp"

namespace kan::formats {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// A cell without its blanks, and without the quotes of a spreadsheet that wrapped all of it.
std::string unwrap(std::string_view cell) {
  if (cell.size() < 2 || !cell.starts_with('"') || !cell.ends_with('"')) return std::string(cell);
  std::string inner;
  for (std::size_t at = 1; at + 1 < cell.size(); ++at) {
    const bool is_escaped =
        cell.substr(at).starts_with("\\\"") && at + 2 < cell.size() && cell.find(R"(\"")") != at;
    inner += cell[is_escaped ? ++at : at];
    if (cell[at] != '"' || is_escaped) continue;
    ++at;
    if (cell[at] != '"' || at + 1 == cell.size()) return std::string(cell);
  }
  return std::string(trim(inner));
}

/// The first line, cut at every separator.
Row cut_plainly(std::string_view lines, const Dialect& dialect) {
  std::string_view rest = lines.substr(0, lines.find('\n'));
  Row row{.bytes = std::min(rest.size() + 1, lines.size())};
  for (std::size_t end = 0; end != nowhere && row.cells.size() <= most_columns;) {
    end = rest.find(dialect.separator);
    const std::string_view cell = trim(rest.substr(0, end));
    row.cells.push_back(dialect.quotes.value_or(true) ? unwrap(cell) : std::string(cell));
    rest.remove_prefix(end == nowhere ? 0 : end + 1);
  }
  return row;
}

/// Its cells are never out of place, so it has just `width` of them.
Row typed_row(std::string_view line, std::size_t width) {
  Row row{readers::cells_in(line), line.size() + 1};
  for (std::string& cell : row.cells) cell = std::string(trim(cell));
  row.cells.resize(width > 0 ? width : std::min(row.cells.size(), most_columns + 1));
  return row;
}

/// Reads a row by RFC 4180, forgiving undoubled quotes in a cell that stays on one line.
class QuotedRow {
 public:
  enum class End : std::uint8_t {
    sound,
    open,         ///< the text ran out inside quotes
    early_close,  ///< as in: "Great" product
    broken,
  };

  QuotedRow(std::string_view text, char separator, bool backslash_escapes)
      : text_(text), separator_(separator), backslash_escapes_(backslash_escapes) {
    do {
      at_ = std::min(text_.find_first_not_of(' ', at_), text_.size());
      row.cells.emplace_back(trim(text_.substr(at_).starts_with('"') ? quoted_cell() : cell()));
    } while (end == End::sound && !ends_line(at_++) && row.cells.size() <= most_columns);
    row.bytes = std::min(at_, text_.size());
  }

  Row row;
  End end = End::sound;
  bool has_bare_quote = false;

 private:
  [[nodiscard]] bool ends_line(std::size_t at) const {
    return at >= text_.size() || text_[at] == '\n';
  }
  [[nodiscard]] bool ends_cell(std::size_t at) const {
    return ends_line(at) || text_[at] == separator_;
  }

  std::string cell() {
    const std::size_t start = at_;
    while (!ends_cell(at_)) ++at_;
    return std::string(text_.substr(start, at_ - start));
  }

  std::string quoted_cell() {
    std::string inner;
    bool is_lax = false;
    bool has_break = false;
    for (++at_; end == End::sound; inner += '"') {
      const std::size_t mark = text_.find('"', at_);
      const std::string_view piece = text_.substr(at_, mark - at_);
      has_break |= piece.find('\n') != nowhere;
      if (is_lax && (has_break || mark == nowhere)) return stop(End::early_close);
      if (mark == nowhere) return stop(End::open);
      inner += piece;
      at_ = mark + 1;
      if (backslash_escapes_ && piece.ends_with('\\')) {
        inner.pop_back();
      } else if (text_.substr(at_).starts_with('"')) {
        ++at_;
      } else if (const std::size_t next = text_.find_first_not_of(" \r", at_); ends_cell(next)) {
        at_ = std::min(next, text_.size());
        break;
      } else {
        has_bare_quote = is_lax = true;
        if (has_break) return stop(End::broken);
      }
    }
    return inner;
  }

  std::string stop(End how) {
    end = how;
    return {};
  }

  std::string_view text_;
  char separator_;
  bool backslash_escapes_;
  std::size_t at_ = 0;
};

/// Whether the last line of `row` is a row by itself, as when two stray quotes happen to pair up.
bool ends_in_a_full_row(std::string_view lines, const Row& row, const Dialect& dialect) {
  std::string_view span = lines.substr(0, row.bytes);
  if (span.ends_with('\n')) span.remove_suffix(1);
  return cut_plainly(span.substr(span.rfind('\n') + 1), dialect).fits(dialect.width);
}

}  // namespace

std::size_t Row::filled_width() const {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool Row::fits(std::size_t width) const {
  return width == 0 ? cells.size() > 1 : cells.size() >= width && filled_width() <= width;
}

std::optional<Row> cut_row(std::string_view lines, const Dialect& dialect, bool more_may_come) {
  using End = QuotedRow::End;
  if (dialect.is_typed) return typed_row(lines.substr(0, lines.find('\n')), dialect.width);
  Row plain = cut_plainly(lines, dialect);
  const std::string_view first_line = lines.substr(0, plain.bytes);
  if (!dialect.quotes.value_or(true) || first_line.find('"') == nowhere) return plain;

  QuotedRow quoted(lines, dialect.separator, false);
  const bool is_standard =
      quoted.end == End::sound && !quoted.has_bare_quote && quoted.row.fits(dialect.width);
  if (!is_standard && first_line.find("\\\"") != nowhere) {
    QuotedRow escaped(lines, dialect.separator, true);
    if (escaped.end == End::sound && escaped.row.fits(dialect.width)) quoted = std::move(escaped);
  }
  if (quoted.end == End::open && more_may_come) return std::nullopt;

  const bool quotes_may_be_text = dialect.tabs && !dialect.quotes;
  if (quoted.end != End::sound) {
    plain.unclosed = !quotes_may_be_text && quoted.end != End::early_close;
    return plain;
  }
  if (quotes_may_be_text && plain.fits(dialect.width) &&
      (!quoted.row.fits(dialect.width) || ends_in_a_full_row(lines, quoted.row, dialect))) {
    return plain;
  }
  return std::move(quoted.row);
}

}  // namespace kan::formats
