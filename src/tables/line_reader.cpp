#include "tables/line_reader.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace kan {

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

  // Elsewhere a lone CR is part of the text. Old Mac spreadsheets also put LF inside cells.
  const auto feeds = std::ranges::count(buffer_, '\n');
  ends_lines_with_cr_ = std::ranges::count(buffer_, '\r') > 2 * feeds &&
                        buffer_[buffer_.find_last_of("\r\n")] == '\r' &&
                        buffer_.find("\r\n") == std::string::npos;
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

bool LineReader::more_is_ready() const { return ended_ || source_->ready(); }

std::string LineReader::place() const { return fmt::format("{}:{}", name_, line_number_); }

}  // namespace kan
