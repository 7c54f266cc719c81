#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tables/encoding.hpp"

namespace kan {

/// Streams the text that open_bytes gives. It becomes UTF-8, a leading mark is dropped, and
/// lines end in LF, CRLF or CR. Throws InputError.
///
/// Views stay valid until the next call that may read.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{16} << 20;

  /// `encoding` is as for `decode`.
  explicit LineReader(const Path& path, const std::string& encoding = "",
                      const std::string& sheet = "");
  /// Reads `bytes` as if they were the unpacked file.
  static LineReader over(std::string bytes, const Path& path);
  LineReader(LineReader&&) noexcept;
  ~LineReader();

  std::optional<std::string_view> next();
  /// For a list that someone typed. The line is checked, and a workbook's row comes as in CSV.
  std::optional<std::string> next_of_list();

  /// What has arrived and is still unread.
  [[nodiscard]] std::string_view unread() const { return std::string_view(buffer_).substr(start_); }
  /// The whole lines of that. It waits for one, so it is empty only at the end.
  std::string_view whole_lines();
  /// Waits for more to arrive; false at the end.
  bool read_more();
  void skip(std::size_t bytes);

  /// Whether `read_more` would return without waiting for a writer.
  [[nodiscard]] bool more_is_ready() const;
  [[nodiscard]] bool has_whole_line() const { return ended_ || lines_end_ > start_; }
  [[nodiscard]] bool ended() const { return ended_; }

  [[nodiscard]] const std::string& encoding() const { return source_->encoding(); }
  [[nodiscard]] Container container() const { return container_; }
  [[nodiscard]] const std::string& sheet() const { return sheet_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  /// The number of lines that have been read to their end.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }
  /// "FILE:LINE" of the line last returned.
  [[nodiscard]] std::string place() const;

 private:
  LineReader(std::unique_ptr<ByteSource> bytes, const Path& path, const std::string& encoding);
  void choose_line_end();

  Container container_;
  std::unique_ptr<TextSource> source_;
  std::string name_;
  std::string sheet_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t lines_end_ = 0;
  bool ended_ = false;
  bool ends_lines_with_cr_ = false;
  std::int64_t line_number_ = 0;
};

}  // namespace kan
