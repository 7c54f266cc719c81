#include "base/text.hpp"

#include <algorithm>
#include <cmath>

#include <map>
#include "base/error.hpp"

namespace kan {
namespace {

std::size_t characters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string csv_cell(std::string_view text) {
  const std::string_view start = trim(text);
  const bool acts =
      (!start.empty() && std::string_view("=+-@").find(start[0]) != std::string_view::npos) ||
      text.starts_with('\t') || text.starts_with('\r');
  const bool is_number =
      parse_number<double>(text) && text.find_first_of("nN") == std::string_view::npos;
  std::string cell = acts && !is_number ? "'" : "";
  for (std::size_t at = 0; at < text.size(); ++at) {
    // A terminal would obey any other control character.
    const std::string_view rest = text.substr(at);
    const bool is_layout = rest[0] == '\t' || rest[0] == '\n' || rest.starts_with("\r\n");
    if (const std::size_t control = is_layout ? 0 : control_character_bytes(rest); control > 0) {
      cell += ' ';
      at += control - 1;
    } else {
      cell.append(rest[0] == '"' ? 2 : 1, rest[0]);
    }
  }
  // A semicolon or a tab too, which is where some spreadsheets would start a new cell.
  return cell.find_first_of("\",;\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string ascii_lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return result;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string duration(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::size_t control_character_bytes(std::string_view text) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  if (byte(0) < 0x20 || byte(0) == 0x7f) return 1;
  return byte(0) == 0xc2 && text.size() > 1 && byte(1) >= 0x80 && byte(1) < 0xa0 ? 2 : 0;
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (std::size_t i = 0; i < cells.size(); ++i) line += (i == 0 ? "" : ",") + csv_cell(cells[i]);
  return line + "\n";
}

std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], characters(printable(row[column])));
    }
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable(row[column]);
      const std::string padding(widths[column] - characters(cell), ' ');
      line += column < text_columns ? cell + padding : padding + cell;
      line += "  ";
    }
    table += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return table;
}

std::string escape_html(std::string_view text) {
  static const std::map<char, std::string_view> entities{
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}};
  std::string escaped;
  for (const char letter : printable(text))
    escaped += entities.contains(letter) ? entities.at(letter) : std::string_view(&letter, 1);
  return escaped;
}

}  // namespace kan
