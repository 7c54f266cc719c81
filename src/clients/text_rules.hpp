#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include "text/encoded_text.hpp"

namespace kan {

/// Which texts a head reads, and how. The defaults are those of heads from before these rules.
struct TextRules {
  /// For a new head that learns from so many rows, of which some are foreign to the encoder.
  static TextRules for_rows(std::int64_t rows, std::int64_t foreign) {
    return {TextHandling::spelled_out, foreign < 100 && 5 * foreign < rows};
  }
  /// For what many heads share: a text is read as any of them would read it.
  static TextRules shared_by(std::span<const TextRules> all) {
    return {std::ranges::max(all, {}, &TextRules::handling).handling,
            std::ranges::all_of(all, &TextRules::refuses_foreign)};
  }
  bool operator==(const TextRules&) const = default;

  TextHandling handling = TextHandling::literal;
  bool refuses_foreign = false;  ///< it has learned from too few foreign texts to judge any
};

}  // namespace kan
