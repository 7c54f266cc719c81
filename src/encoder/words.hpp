#pragma once

#include <span>
#include <string_view>
#include <vector>
#include "encoder/tokenizers/subwords.hpp"
#include "text/passages.hpp"

namespace kan {

/// A word, an emoji or a mark of punctuation, and the pieces that the encoder reads it as.
struct WordSpan {
  Stretch place;
  std::size_t first_piece = 0;
  std::size_t end_piece = 0;
};

/// In order. The special tokens, the prefix and pieces of mere space belong to no word.
std::vector<WordSpan> words_in(std::string_view text, std::span<const Piece> pieces);

}  // namespace kan
