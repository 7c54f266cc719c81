#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kan {

/// For each byte of a rewritten text, where it came from in the original.
using Origins = std::vector<std::uint32_t>;

/// Decodes HTML entities, also those that an earlier tokeniser spaced out, as in "& # 34 ;".
std::string decode_entities(std::string_view text, Origins* origins = nullptr);

/// Lower case, with accents composed, typographic quotes, dashes and dots as ASCII, and every
/// control character, odd space or broken byte as a plain space.
std::string fold_characters(std::string_view text);

}  // namespace kan
