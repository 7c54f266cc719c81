#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kan {

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string ascii_lower(std::string_view text);

/// "1 rank", "8 ranks".
std::string count_of(std::size_t count, std::string_view noun);

/// "42s", "7m05s", "3h20m".
std::string duration(double seconds);

/// The number that `text` spells from end to end, in any locale.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

/// The length of the control character that a text starts with, or 0. The text is not empty.
std::size_t control_character_bytes(std::string_view text);

/// A line of a CSV file. What a spreadsheet would take for a formula gets an apostrophe first, and
/// a control character other than a tab or a line break becomes a space.
std::string csv_line(const std::vector<std::string>& cells);

/// Aligned columns for a terminal: the first `text_columns` to the left, the rest to the right.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::size_t text_columns = 1);

/// Any text as HTML or SVG shows it.
std::string escape_html(std::string_view text);

}  // namespace kan
