#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kan {

/// Lower-case tokens in the Penn Treebank style. Raw text and text that was already tokenised in
/// that style give the same tokens: "hasn't" and "has n't" are both "has", "n't".
std::vector<std::string> tokenize(std::string_view text);

/// Splits a token at its punctuation, for want of a vector: "it.the" gives "it", ".", "the".
/// Apostrophes hold until nothing else is left to split at. One piece means it cannot be split.
std::vector<std::string> split_at_punctuation(std::string_view token);

}  // namespace kan
