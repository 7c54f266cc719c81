#include "tables/formats/parser.hpp"

#include "base/text.hpp"
#include "tables/encoding.hpp"

namespace kan::formats {

std::string_view Input::sample() {
  constexpr std::size_t enough = 256 << 10;
  constexpr std::size_t few_lines = 1 << 10;
  const auto may_wait = [&] {
    return labelled() || !lines.has_whole_line() || trim(lines.unread()).empty();
  };
  while (!lines.ended() && lines.unread().size() < enough &&
         (lines.more_is_ready() || may_wait())) {
    lines.read_more();
  }
  const std::string_view text = lines.unread();
  if (text.size() <= enough) return text;
  // However long the first record is, the sample reaches into the second.
  return text.substr(0, std::max(enough, std::min(text.find('\n'), text.size()) + few_lines));
}

std::string Input::decode(std::string_view bytes, std::int64_t line) const {
  if (is_utf8(bytes)) return std::string(bytes);
  throw BadRecord(line, worded("this is not {}; correct the line, or give `data.encoding`",
                               printable(lines.encoding())));
}

std::optional<std::string_view> Input::next_filled_line() {
  while (const auto line = lines.next()) {
    if (!trim(*line).empty()) return line;
    reading.ignored["blank"].add(lines.line_number());
  }
  return std::nullopt;
}

}  // namespace kan::formats
