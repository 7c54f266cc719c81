#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/formats/parser.hpp"
#include "data/formats/rows.hpp"

namespace kan::formats {

/// What the start of a table shows.
struct TableShape {
  Dialect dialect;
  std::vector<Row> titles;  ///< the lines above the header that are not blank
  std::optional<Row> header;
  std::vector<Row> rows;   ///< the sample's rows below it that fit
  double regularity = 0;   ///< the share of rows that fit
  bool whole_file = true;  ///< whether the sample reached the end
};

/// Finds the separator and the header, without consuming anything.
TableShape find_shape(Input& input);

struct Columns {
  std::vector<std::size_t> text;
  std::optional<std::size_t> label;
  std::optional<std::size_t> id;
};

/// By the user's flags, then the header's names, then the cells. Refuses to guess between two.
Columns choose_columns(const TableShape& shape, const Input& input);

/// The column of `rows` that is most like labels.
std::size_t least_varied_column(std::span<const Row> rows, std::size_t width);

}  // namespace kan::formats
