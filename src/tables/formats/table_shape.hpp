#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tables/formats/parser.hpp"
#include "tables/formats/rows.hpp"

namespace kan::formats {

/// What the start of a table shows.
struct TableShape {
  Dialect dialect;
  std::vector<Row> titles;  ///< the lines above the header that are not blank
  std::optional<Row> header;
  std::vector<Row> subheaders;
  Names names;             ///< of the columns, from the header and the row under it
  std::vector<Row> rows;   ///< the sample's rows below it that fit
  double regularity = 0;   ///< the share of rows that fit
  bool whole_file = true;  ///< whether the sample reached the end
};

/// Finds the separator and the header, without consuming anything.
TableShape find_shape(Input& input);

}  // namespace kan::formats
