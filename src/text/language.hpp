#pragma once

#include <functional>
#include <string>
#include <string_view>
#include "text/passages.hpp"

namespace kan {

/// The code of a text's language, such as "ru", unless it is English or too short to tell.
/// `is_english` says whether an English vocabulary has a word, and those words outweigh any guess.
std::string foreign_language(std::string_view text,
                             const std::function<bool(std::string_view word)>& is_english);

/// Google gives a review as "(Translated by Google) ... (Original) ...", or with the original
/// first. This is the translation, or all of any other text.
Stretch translation_in(std::string_view text);

/// That part as one passage if it has at most `short_bytes`, and otherwise its sentences, by their
/// place in the whole text. A short review, such as a tweet, mostly makes one point.
std::vector<Stretch> passages_in(std::string_view text, std::size_t short_bytes = 280);

}  // namespace kan
