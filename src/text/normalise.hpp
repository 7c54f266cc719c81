#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kan {

/// For each byte of a rewritten text, where it came from in the original.
using Origins = std::vector<std::uint32_t>;

/// Decodes HTML entities, also those that an earlier tokeniser spaced out, as in "& # 34 ;". What
/// is no word becomes a space: a tag such as <br />, [[VIDEOID:...]], and a line break written \n.
std::string decode_markup(std::string_view text, Origins* origins = nullptr);

/// Lower case, with accents composed, typographic quotes, dashes and dots as ASCII, and every
/// control character, odd space or broken byte as a plain space.
std::string fold_characters(std::string_view text);

/// Whether the backslash at `at` starts an escaped line break, and is no part of a Windows path.
bool is_written_break(std::string_view text, std::size_t at);

/// Unicode's NFKC, in which full-width letters are plain ones and accents are composed.
std::string compatible_form(const std::string& text);

/// Trimmed, with no-break and other odd spaces as plain ones, and without invisible marks.
std::string plain_spaces(std::string_view text);

}  // namespace kan
