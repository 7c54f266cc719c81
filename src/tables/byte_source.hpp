#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/files.hpp"

namespace kan {

/// What a file was before it became text. A table comes as readers/cells.hpp describes.
enum class Container : std::uint8_t { text, workbook, parquet };

/// A stream of bytes that hands over whatever has arrived, so that a pipe is never kept waiting.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Appends up to a mebibyte or so, waiting only if there is nothing. False at the end.
  virtual bool append_to(std::string& bytes) = 0;

  /// Whether `append_to` would return without waiting for a writer.
  [[nodiscard]] virtual bool ready() const = 0;

  [[nodiscard]] virtual Container container() const { return Container::text; }
};

/// A file that is plain, compressed, alone in a zip archive, a workbook or Parquet, told apart by
/// content. "-" is standard input. Throws InputError.
std::unique_ptr<ByteSource> open_bytes(const Path& path, const std::string& sheet = "");

/// Without an extension such as .gz.
Path unpacked_name(const Path& path);

/// Throws InputError for a file that has grown as only one made to exhaust memory does.
void require_modest_growth(const Path& path, std::uint64_t packed, std::uint64_t unpacked);

/// `start`, and then all that `rest` gives, if there is one.
std::unique_ptr<ByteSource> prepend(std::string start, std::unique_ptr<ByteSource> rest);

/// A path as messages show it, with "-" spelled out.
std::string show_input(const Path& path);

}  // namespace kan
