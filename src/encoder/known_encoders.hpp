#pragma once

#include <array>
#include <string_view>

namespace kan {

/// An encoder that a word names, at one commit.
struct KnownEncoder {
  std::string_view word, name, commit;
  std::string_view fingerprint;  ///< its first part, by which a copy in any folder is recognised
  std::string_view prefix;
  int layer = 0;  ///< the best on dev reviews, where that is not five sixths of the way up
};

constexpr std::array known_encoders{
    KnownEncoder{"base", "intfloat/e5-base-v2", "f52bf8ec8c7124536f0efb74aca902b2995e5bcd",
                 "75020e92e40598c3", "query: "},
    KnownEncoder{"small", "intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52",
                 "68f098a0b18be82b", "query: "},
    KnownEncoder{"large", "intfloat/e5-large-v2", "f169b11e22de13617baa190a028a32f3493550b6",
                 "11a762eab5ba9d0c", "query: ", 22},
    KnownEncoder{"multilingual", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
                 "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", "4ff0a54d2e955b23", ""}};

constexpr KnownEncoder default_encoder = known_encoders[0];

}  // namespace kan
