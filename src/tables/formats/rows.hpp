#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/settings.hpp"

/// Cutting CSV and TSV into rows and cells.
namespace kan::formats {

constexpr std::size_t most_columns = 10'000;

struct Dialect {
  char separator = ',';        ///< LF for a table of one column
  std::optional<bool> quotes;  ///< unset: they wrap cells, but in TSV only where nothing else fits
  bool tabs = false;           ///< it is TSV
  std::size_t width = 0;       ///< 0 while it is unknown
  bool is_typed = false;       ///< the cells come from the reader of a workbook or of Parquet
  std::size_t margin = most_columns;  ///< an empty column, beyond which there are only notes
};

struct Row {
  Names cells;            ///< trimmed; at most one more than `most_columns`
  std::size_t bytes = 0;  ///< with the line end
  bool unclosed = false;  ///< a quote opens and does not close properly; the row is its first line
  std::int64_t line = 0;

  /// Without the empty cells at the end.
  [[nodiscard]] std::size_t filled_width() const;
  [[nodiscard]] bool blank() const { return filled_width() == 0; }
  [[nodiscard]] bool fits(std::size_t width) const;
  [[nodiscard]] std::string_view at(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : "";
  }
  void drop_notes(std::size_t margin) {
    if (margin < cells.size() && cells[margin].empty()) cells.resize(margin);
  }
};

/// The first row of `lines`, or nothing if more lines are needed to tell and `more_may_come`.
std::optional<Row> cut_row(std::string_view lines, const Dialect& dialect, bool more_may_come);

}  // namespace kan::formats
