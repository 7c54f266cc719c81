#pragma once

#include <cstdint>
#include <vector>

namespace kan {

/// A text as a model reads it.
struct EncodedText {
  std::vector<std::int32_t> tokens;  ///< never empty
  std::vector<std::uint32_t> words;  ///< see Documents::words
  std::uint64_t identity = 0;        ///< equal for texts with the same tokens, before the cut
  int length = 0;                    ///< before the cut
  int unknown = 0;
  std::vector<float> focus;  ///< each token's weight, if the text is about an aspect
};

}  // namespace kan
