#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "base/settings.hpp"

/// From one JSON value to the flat records that it stands for.
namespace kan::formats {

struct Field {
  enum class Kind : std::uint8_t { null, text, number, list };
  Kind kind = Kind::null;
  std::string spelled;  ///< a number as it was written
  std::string joined;   ///< a list's values, with semicolons between
};

/// A record's values by dotted name, such as "review.text".
using Fields = std::map<std::string, Field>;

struct JsonRow {
  Fields fields;
  std::optional<std::string> bare_text;  ///< if the value is a string and no object
  std::string fault;
  std::int64_t line = 0;
};

/// Appends one row or, if `may_hold_all` and the value is a whole table, each of its rows.
/// `text_names` are the fields that the user has said hold the text.
void add_json_rows(const std::string& text, std::int64_t line, bool may_hold_all,
                   const Names& text_names, std::deque<JsonRow>& rows);

}  // namespace kan::formats
