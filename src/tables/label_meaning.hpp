#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace kan {

constexpr std::string_view fasttext_prefix = "__label__";

/// What makes two spellings one label: a number's value, or infinity and a word in lower case.
/// A rating such as "4.0 out of 5 stars" is its number.
using LabelMeaning = std::pair<double, std::string>;

LabelMeaning meaning_of(std::string_view label);

/// Whether it says that it is a rating, as "4 stars", "4/5" and drawn stars do.
bool is_spelled_as_rating(std::string_view label);
bool is_spelled_out_of_ten(std::string_view label);

/// A whole number from 1 to 5.
bool is_star(const LabelMeaning& meaning);

/// One of those, or a half from 0.5 to 4.5.
bool is_rating(const LabelMeaning& meaning);

/// A word such as "positive" or "neg".
bool is_sentiment_word(const LabelMeaning& meaning);

}  // namespace kan
