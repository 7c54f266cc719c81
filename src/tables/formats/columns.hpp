#pragma once

#include <optional>
#include <span>
#include <vector>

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

struct Columns {
  /// A record of these cells, which are UTF-8. One that is missing is empty.
  [[nodiscard]] Record read(const std::function<std::string(std::size_t)>& cell) const;
  void describe(const Names& names, Reading& reading) const;

  std::vector<std::size_t> text;
  std::optional<std::size_t> label, id, aspect, task, date, group, key;
  std::optional<std::size_t> pros, cons;  ///< both are among `text`, or neither is set
  bool has_escapes = false;  ///< the text may have line breaks and quotes behind backslashes
};

/// Throws InputError where no column is plausible, or two are close.
Columns choose_columns(const Sample& sample, const Input& input);

/// The column of `rows` that is most like labels.
std::size_t least_varied_column(std::span<const Row> rows, std::size_t width);

}  // namespace kan::formats
