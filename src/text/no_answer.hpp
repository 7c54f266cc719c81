#pragma once

#include <string_view>

namespace kan {

/// Whether a cell stands for no answer: it is empty, only markup or punctuation, or a word such as
/// N/A. Emoji and emoticons do say something.
bool is_no_answer(std::string_view text);

}  // namespace kan
