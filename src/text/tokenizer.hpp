#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/hash.hpp"

namespace kan {

/// Lower-case tokens in the Penn Treebank style. Raw text and text that was already tokenised in
/// that style give the same tokens: "hasn't" and "has n't" are both "has", "n't".
std::vector<std::string> tokenize(std::string_view text);

/// Splits a token at its punctuation, for want of a vector: "it.the" gives "it", ".", "the".
/// Apostrophes hold until nothing else is left to split at. One piece means it cannot be split.
std::vector<std::string> split_at_punctuation(std::string_view token);

/// Stands for a token whether it has a vector or not. Stored models depend on it.
inline std::uint32_t word_hash(std::string_view token) {
  return static_cast<std::uint32_t>(Hasher().add(token).value());
}

}  // namespace kan
