#pragma once

#include <span>

#include "tables/formats/columns.hpp"
#include "tables/formats/parser.hpp"
#include "tables/formats/rows.hpp"

/// Choosing a table's columns, or a JSON record's fields, by name and content together.
namespace kan::formats {

/// The start of a file.
struct Sample {
  Names names;  ///< empty without a header
  std::span<const Row> rows;
  std::size_t width = 0;
  bool whole_file = true;
  bool of_fields = false;  ///< JSON has many, in no order, so each needs a name that fits
  std::int64_t line = 1;
};

/// Throws InputError where no column is plausible, or two are close.
Columns choose_columns(const Sample& sample, const Input& input);

/// The column of `rows` that is most like labels.
std::size_t least_varied_column(std::span<const Row> rows, std::size_t width);

}  // namespace kan::formats
