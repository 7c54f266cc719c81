#pragma once

#include <string>
#include <string_view>
#include <vector>

/// How the reader of a workbook or of Parquet hands over its cells, with nothing left to guess. The
/// first line names the sheet, and each further line is a row, with a tab after each cell. The
/// reader knows the cells' types, so it spells a date as in ISO 8601 and a number in its fewest
/// digits.
namespace kan::readers {

constexpr std::string_view special_bytes = "\t\n\r\\";
constexpr std::string_view their_letters = "tnr\\";

inline void add_cell(std::string& line, std::string_view cell) {
  for (const char byte : cell) {
    const std::size_t special = special_bytes.find(byte);
    if (special != std::string_view::npos) line += '\\';
    line += special == std::string_view::npos ? byte : their_letters[special];
  }
  line += '\t';
}

inline std::vector<std::string> cells_in(std::string_view line) {
  std::vector<std::string> cells(1);
  for (bool is_escaped = false; const char byte : line) {
    const std::size_t special = is_escaped ? their_letters.find(byte) : std::string_view::npos;
    is_escaped = !is_escaped && byte == '\\';
    if (byte == '\t') {
      cells.emplace_back();
    } else if (!is_escaped) {
      cells.back() += special == std::string_view::npos ? byte : special_bytes[special];
    }
  }
  cells.pop_back();
  return cells;
}

}  // namespace kan::readers
