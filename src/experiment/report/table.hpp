#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "base/text.hpp"

/// A table of figures, and its spellings.
namespace kan::reporting {

struct Cell {
  /// As two orders may give.
  [[nodiscard]] bool is_too_unsure() const {
    return margin > 0.2 && value && std::abs(*value) <= 1;
  }

  std::optional<double> value;
  std::optional<double> margin;  ///< of the 95% confidence interval
  std::optional<double> paper;
};

/// The mean of `values`, if there are any.
Cell cell_of(const std::vector<double>& values, std::optional<double> paper = std::nullopt);

enum class Notation : std::uint8_t { share, whole, tenths, millions, p_value };

struct Column {
  std::string heading;
  Notation notation = Notation::share;

  [[nodiscard]] std::string spell(std::optional<double> figure) const;
};

struct Row {
  std::string name;
  std::vector<Cell> cells;
};

struct Table {
  std::string file;  ///< its files' name, without the extension
  std::string title;
  std::string row_heading;
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::vector<std::pair<std::string, std::string>> definitions;
};

std::string to_text(const Table& table);
std::string to_csv(const Table& table);
/// A tabular environment that needs no package.
std::string to_latex(const Table& table);
std::string to_html(const Table& table);

}  // namespace kan::reporting
