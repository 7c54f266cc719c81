#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tables/byte_source.hpp"

namespace kan {

constexpr std::string_view utf8_name = "UTF-8";
/// In the place of an encoding: only a byte-order mark may say that the text is not UTF-8.
constexpr std::string_view utf8_unless_marked = "UTF-8, unless marked";

bool is_utf8(std::string_view bytes);

/// Text in UTF-8. What is no character in the source's encoding stays a byte that is none in UTF-8,
/// so that the reader can name its line.
class TextSource : public ByteSource {
 public:
  /// It is UTF-8 until a byte beyond ASCII has been read.
  [[nodiscard]] virtual const std::string& encoding() const = 0;
};

/// `encoding` is a name that iconv knows, or empty to have uchardet name it. Throws InputError,
/// also while reading, if neither will do.
std::unique_ptr<TextSource> decode(std::unique_ptr<ByteSource> bytes, const std::string& encoding,
                                   const Path& origin);

}  // namespace kan
