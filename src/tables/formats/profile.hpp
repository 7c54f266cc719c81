#pragma once

#include <array>
#include <span>

#include "tables/formats/rows.hpp"

namespace kan::formats {

/// Whether a cell is a number or a date, as no column's name is.
bool is_figure(std::string_view cell);

/// What a column holds. All but `distinct`, `days` and `prose` count cells.
struct Profile {
  Profile(std::span<const Row> rows, std::size_t column);

  /// Lower for labels: fewer distinct values or, in a tiny file, fewer phrases and more numbers.
  [[nodiscard]] auto variety() const { return std::array{distinct, phrases, words}; }
  [[nodiscard]] bool mostly(double count) const { return 2 * count > filled; }
  [[nodiscard]] bool repeats() const { return filled >= 6 && 2 * distinct <= filled; }

  double filled = 0, distinct = 0, figures = 0, sentiments = 0;
  double stars = 0;
  double scores = 0;  ///< from 0 to 10
  double dates = 0, days = 0;
  double ages = 0;   ///< such as "2 weeks ago"
  double words = 0;  ///< none of numbers, dates, links, codes and records
  double phrases = 0, with_digits = 0, prose = 0;
  double replies = 0;  ///< phrases in the voice of the business
};

}  // namespace kan::formats
