#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kan {

using CodePoint = std::int32_t;
constexpr CodePoint broken_byte = -1;

/// Removes the first character of a text that is not empty, or one byte if it is not UTF-8.
CodePoint take_character(std::string_view& text);

void append_utf8(std::string& text, CodePoint code);

/// A Chinese character, in the ranges that BERT takes for words of their own.
bool is_ideograph(CodePoint code);

/// A letter, digit or accent of a script that puts spaces between its words.
bool is_word_character(CodePoint code);

}  // namespace kan
