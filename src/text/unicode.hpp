#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kan {

using CodePoint = std::int32_t;
constexpr CodePoint broken_byte = -1;

/// Removes the first character of a text that is not empty, or one byte if it is not UTF-8.
CodePoint take_character(std::string_view& text);

/// Turns places in bytes, which must come in order, into places in code points.
class CodePointCounter {
 public:
  explicit CodePointCounter(std::string_view text) : rest_(text), size_(text.size()) {}

  std::size_t before(std::size_t byte) {
    for (; size_ - rest_.size() < byte; ++passed_) take_character(rest_);
    return passed_;
  }

 private:
  std::string_view rest_;
  std::size_t size_;
  std::size_t passed_ = 0;
};

void append_utf8(std::string& text, CodePoint code);

/// A Chinese character, in the ranges that BERT takes for words of their own.
bool is_ideograph(CodePoint code);

/// A letter, digit or accent of a script that puts spaces between its words.
bool is_word_character(CodePoint code);

}  // namespace kan
