#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "tables/record_reader.hpp"

namespace kan::formats {

/// Which of a table's columns, or of a JSON record's fields, make a record.
struct Columns {
  /// A record of these cells, which are UTF-8. One that is missing is empty.
  [[nodiscard]] Record read(const std::function<std::string(std::size_t)>& cell) const;
  void describe(const Names& names, Reading& reading) const;

  std::vector<std::size_t> text;
  std::optional<std::size_t> label, id, aspect, task, date, group;
  std::vector<std::size_t>
      identity;  ///< where a row that repeats is the same; empty if rows may do so by chance
  std::optional<std::size_t> pros, cons;  ///< both are among `text`, or neither is set
  bool has_escapes = false;  ///< the text may have line breaks and quotes behind backslashes
};

/// 0 for no columns.
std::uint64_t hash_of(std::span<const std::size_t> columns,
                      const std::function<std::string_view(std::size_t)>& cell);

}  // namespace kan::formats
