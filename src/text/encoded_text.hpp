#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kan {

/// How an encoder is given a text. A task keeps the handling that it learned with.
enum class TextHandling : std::uint8_t {
  literal,      ///< an emoji that the vocabulary lacks makes its whole word unknown
  spelled_out,  ///< such an emoji is its name, and a review that Google translated is read once
};

/// A text as a model reads it.
struct EncodedText {
  std::vector<std::int32_t> tokens;  ///< never empty
  std::vector<std::uint32_t> words;  ///< see Documents::words
  std::uint64_t identity = 0;        ///< equal for texts with the same tokens, before the cut
  int length = 0;                    ///< before the cut
  int unknown = 0;
  std::string language;      ///< its code, if it is foreign to an encoder of English
  std::vector<float> focus;  ///< each token's weight, if the text is about an aspect
};

}  // namespace kan
