#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "data/byte_source.hpp"

namespace kan {

constexpr std::string_view utf8_name = "UTF-8";

bool is_utf8(std::string_view bytes);

std::string from_windows_1252(std::string_view bytes);

/// The encoding that a byte-order mark, or the zeros of wide characters, point to; else UTF-8.
std::string_view guess_encoding(std::string_view start);

/// `bytes` in UTF-8. What is no character becomes U+FFFD. Throws InputError for an encoding that
/// iconv does not know.
std::unique_ptr<ByteSource> recode(std::unique_ptr<ByteSource> bytes, const std::string& encoding,
                                   const Path& origin);

}  // namespace kan
