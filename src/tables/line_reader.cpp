#include "tables/line_reader.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "tables/readers/cells.hpp"

namespace kan {
namespace {

/// Elsewhere a lone CR is part of the text. A Mac's spreadsheet also puts any number of LFs inside
/// quoted cells, so only what stands outside them counts.
bool ends_rows_with_cr(std::string_view text) {
  constexpr std::string_view before_a_quote = ",;|\t\r\n\"";
  std::string ends;
  bool is_quoted = false;
  for (char last = '\n'; const char byte : text) {
    if (byte == '"') is_quoted = !is_quoted && before_a_quote.find(last) != std::string_view::npos;
    if (!is_quoted && (byte == '\r' || byte == '\n')) ends += byte;
    if (!is_quoted && last == '\r' && byte == '\n') return false;
    last = byte;
  }
  if (text.find('\n') == std::string_view::npos) return text.find('\r') != std::string_view::npos;
  const auto feeds = std::ranges::count(ends, '\n');
  return std::ssize(ends) > 3 * feeds && (ends.ends_with('\r') || ends.size() > 20);
}

}  // namespace

LineReader::LineReader(const Path& path, const std::string& encoding, const std::string& sheet)
    : LineReader(open_bytes(path, sheet), path, encoding) {}

LineReader LineReader::over(std::string bytes, const Path& path) {
  return {prepend(std::move(bytes), nullptr), path, ""};
}

LineReader::LineReader(std::unique_ptr<ByteSource> bytes, const Path& path,
                       const std::string& encoding)
    : container_(bytes->container()),
      source_(decode(std::move(bytes),
                     container_ == Container::text ? encoding : std::string(utf8_name), path)),
      name_(show_input(path)) {
  choose_line_end();
}

LineReader::LineReader(LineReader&&) noexcept = default;
LineReader::~LineReader() = default;

void LineReader::choose_line_end() {
  constexpr std::size_t enough = 1 << 20;
  while (!has_whole_line() && buffer_.size() < enough) read_more();
  while (unread().starts_with("\ufeff")) start_ += 3;

  if (container_ != Container::text) {
    sheet_ = next().value_or("");
    line_number_ = 0;
    return;
  }
  ends_lines_with_cr_ = ends_rows_with_cr(unread());
  if (!ends_lines_with_cr_) return;
  std::ranges::replace(buffer_, '\r', '\n');
  lines_end_ = buffer_.rfind('\n') + 1;
}

bool LineReader::read_more() {
  if (ended_) return false;
  buffer_.erase(0, start_);
  lines_end_ -= std::min(lines_end_, std::exchange(start_, 0));
  const auto kept = std::ssize(buffer_);
  ended_ = !source_->append_to(buffer_);
  if (ends_lines_with_cr_) std::replace(buffer_.begin() + kept, buffer_.end(), '\r', '\n');
  if (const auto last = unread().substr(kept).rfind('\n'); last != std::string_view::npos) {
    lines_end_ = kept + last + 1;
  }
  return !ended_;
}

std::string_view LineReader::whole_lines() {
  while (!has_whole_line()) {
    if (unread().size() > longest_line) {
      throw InputError(
          "{}:{}: the line is over 16 MiB; check that this is a text file with line ends", name_,
          line_number_ + 1);
    }
    read_more();
  }
  return ended_ ? unread() : unread().substr(0, lines_end_ - start_);
}

void LineReader::skip(std::size_t bytes) {
  const std::string_view passed = unread().substr(0, bytes);
  start_ += passed.size();
  line_number_ += std::ranges::count(passed, '\n');
  if (ended_ && unread().empty() && !passed.empty() && !passed.ends_with('\n')) ++line_number_;
}

std::optional<std::string_view> LineReader::next() {
  const std::string_view lines = whole_lines();
  if (lines.empty()) return std::nullopt;
  std::string_view line = lines.substr(0, lines.find('\n'));
  start_ += std::min(line.size() + 1, lines.size());
  ++line_number_;
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::optional<std::string> LineReader::next_of_list() {
  const std::optional<std::string_view> line = next();
  if (!line) return std::nullopt;
  if (!is_utf8(*line))
    throw InputError("{}: this is not {}; save the list as UTF-8", place(), encoding());
  if (container_ == Container::text) return std::string(*line);
  return fmt::format("\"{}\"", fmt::join(readers::cells_in(*line), "\",\""));
}

bool LineReader::more_is_ready() const { return ended_ || source_->ready(); }

std::string LineReader::place() const { return fmt::format("{}:{}", name_, line_number_); }

}  // namespace kan
