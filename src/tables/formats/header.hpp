#pragma once

#include <optional>
#include <span>

#include "tables/formats/column_names.hpp"
#include "tables/formats/parser.hpp"
#include "tables/formats/rows.hpp"

/// Which of a table's first rows name its columns.
namespace kan::formats {

struct Header {
  std::optional<std::size_t> row;
  int known_names = 0;  ///< of the text, the label and the id
};

Header find_header(std::span<const Row> rows, const Input& input);

/// How many of the rows under a header belong to it, as survey tools write one or two.
std::size_t count_subheaders(const Row& header, std::span<const Row> rows);

/// Where the header has only a code such as Q2, or nothing, the row under it supplies the name.
Names names_in(const Row& header, std::span<const Row> subheaders);

/// The most common width above one; of two as common, the one that comes first.
std::size_t commonest_width(std::span<const Row> rows);
/// The same, with any optional columns at the end.
std::size_t usual_width(std::span<const Row> rows);

/// Whether a cell is a usual name for the role, or one of those that the user has given.
bool names(const Row& row, Role role, const Names& wanted);

}  // namespace kan::formats
