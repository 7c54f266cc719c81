#pragma once

#include <map>

#include "base/files.hpp"
#include "encoder/tokenizers/subwords.hpp"

namespace kan {

/// An encoder's tokeniser, with its special tokens. It gives the ids that transformers gives.
struct PretrainedTokenizer {
  /// A token that is found in a text before it is split.
  struct Added {
    std::int32_t id = 0;
    bool is_normalised = false;  ///< it is found in any case, if the tokeniser ignores case
    bool is_whole_word = false;
  };

  /// From tokenizer.json, or else vocab.txt or sentencepiece.bpe.model, and from the files of
  /// settings beside it. Throws InputError.
  static PretrainedTokenizer load(const Path& folder, bool main_file_only);

  /// Without `first` and `last`.
  [[nodiscard]] std::vector<Piece> split(std::string_view text) const;

  std::unique_ptr<Subwords> subwords;
  std::map<std::string, Added> added;
  std::int32_t first = 0;
  std::int32_t last = 0;
  std::int32_t unknown = 0;
};

}  // namespace kan
