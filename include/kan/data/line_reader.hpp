#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "kan/core/files.hpp"

namespace kan {

/// Streams the lines of a plain file, a gzip file, or a zip archive of one file, told apart by
/// content. Lines end in LF, CRLF or CR, and a leading UTF-8 mark is dropped. Throws InputError.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{16} << 20;

  explicit LineReader(Path path);

  /// The next line, valid until the next call.
  std::optional<std::string_view> next();

  [[nodiscard]] std::int64_t line_number() const { return line_number_; }
  /// "FILE:LINE" of the line last returned.
  [[nodiscard]] std::string place() const;

 private:
  bool refill();

  Path path_;
  std::function<std::size_t(char*, std::size_t)> read_;
  std::string buffer_;
  char line_end_ = '\n';
  std::size_t start_ = 0;
  std::int64_t line_number_ = 0;
};

}  // namespace kan
