#pragma once

#include <map>

#include "base/files.hpp"
#include "encoder/tokenizers/subwords.hpp"

namespace kan {

/// An encoder's tokeniser, with its special tokens. It gives the ids that transformers gives.
struct PretrainedTokenizer {
  /// From tokenizer.json, or else vocab.txt or sentencepiece.bpe.model. Throws InputError.
  static PretrainedTokenizer load(const Path& folder);

  /// Without `first` and `last`.
  [[nodiscard]] std::vector<Piece> split(std::string_view text) const;

  std::unique_ptr<Subwords> subwords;
  std::map<std::string, std::int32_t> special;  ///< these are found in a text before it is split
  std::int32_t first = 0;
  std::int32_t last = 0;
  std::int32_t unknown = 0;
};

}  // namespace kan
