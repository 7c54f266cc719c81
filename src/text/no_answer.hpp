#pragma once

#include <string_view>

namespace kan {

/// Whether a cell stands for no answer: it is empty, only markup or punctuation, or a word such as
/// N/A. Emoji and emoticons do say something.
bool is_no_answer(std::string_view text);

/// Whether a cell of pros or of cons says that there are none, as "No Negative" and "Nothing, we
/// loved it" do. Under cons, "All good" does too.
bool names_nothing(std::string_view text, bool under_cons);

}  // namespace kan
