#include "tables/formats/json_text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <array>
#include <cctype>
#include <charconv>
#include <cstdint>

#include "base/text.hpp"

namespace kan::formats {
namespace {

using namespace std::string_view_literals;

constexpr std::uint32_t replacement_character = 0xfffd;

bool is_quote(char letter) { return letter == '"' || letter == '\''; }

class Translator {
 public:
  explicit Translator(std::string_view text) : rest_(text) {}

  std::string translate() && {
    while (!rest_.empty()) {
      if (is_quote(rest_[0])) {
        copy_string();
      } else if (std::isalpha(static_cast<unsigned char>(rest_[0])) != 0) {
        copy_word();
      } else {
        copy_mark(take());
      }
    }
    return std::move(json_);
  }

 private:
  char take() {
    const char letter = rest_[0];
    rest_.remove_prefix(1);
    return letter;
  }

  void copy_mark(char mark) {
    if (mark == '(') mark = '[';
    if (mark == ')') mark = ']';
    if (mark == ']' || mark == '}') {
      json_.resize(json_.find_last_not_of(" \t\r\n") + 1);
      if (json_.ends_with(',')) json_.pop_back();
    }
    json_ += mark;
  }

  void copy_word() {
    std::string word;
    while (!rest_.empty() && std::isalpha(static_cast<unsigned char>(rest_[0])) != 0)
      word += take();
    word = ascii_lower(word);
    const bool is_prefix = (word == "u" || word == "b") && !rest_.empty() && is_quote(rest_[0]);
    const bool marks_long_integer = word == "l";
    if (word == "none" || word == "nan" || word == "inf" || word == "infinity") {
      if (json_.ends_with('-')) json_.pop_back();
      json_ += "null";
    } else if (!is_prefix && !marks_long_integer) {
      json_ += word;
    }
  }

  void copy_string() {
    const char quote = take();
    json_ += '"';
    while (!rest_.empty() && rest_[0] != quote) {
      const auto byte = static_cast<unsigned char>(take());
      if (byte == '\\' && !rest_.empty()) {
        put(escaped());
      } else if (byte < 0x80) {
        put(byte);
      } else {
        json_ += static_cast<char>(byte);
      }
    }
    if (rest_.empty()) return;
    take();
    json_ += '"';
  }

  /// The code that follows a backslash. As in Python, an unknown escape keeps its backslash.
  std::uint32_t escaped() {
    constexpr auto letters = "abfnrtv\\'\"/"sv;
    constexpr auto meanings = "\a\b\f\n\r\t\v\\'\"/"sv;
    if (const std::size_t known = letters.find(rest_[0]); known != std::string_view::npos) {
      take();
      return meanings[known];
    }
    if (const auto code = hexadecimal("x", 2)) return *code;
    if (const auto code = hexadecimal("U", 8)) return *code;
    if (const auto code = hexadecimal("u", 4)) return paired(*code);
    std::uint32_t code = '\\';
    const std::string_view digits = rest_.substr(0, 3);
    rest_.remove_prefix(std::from_chars(digits.begin(), digits.end(), code, 8).ptr -
                        digits.begin());
    return code;
  }

  std::optional<std::uint32_t> hexadecimal(std::string_view prefix, std::size_t digits) {
    if (!rest_.starts_with(prefix) || rest_.size() < prefix.size() + digits) return std::nullopt;
    const std::string_view number = rest_.substr(prefix.size(), digits);
    std::uint32_t code = 0;
    if (std::from_chars(number.begin(), number.end(), code, 16).ptr != number.end()) {
      return std::nullopt;
    }
    rest_.remove_prefix(prefix.size() + digits);
    return code;
  }

  /// Joins a high surrogate with the low one that follows it.
  std::uint32_t paired(std::uint32_t high) {
    const std::string_view before = rest_;
    const auto low = high >> 10 == 0xd800 >> 10 ? hexadecimal("\\u", 4) : std::nullopt;
    if (low && *low >> 10 == 0xdc00 >> 10) return 0x10000 + ((high & 0x3ff) << 10) + (*low & 0x3ff);
    rest_ = before;
    return high;
  }

  void put(std::uint32_t code) {
    if (code < ' ' || code == '"' || code == '\\') {
      json_ += fmt::format("\\u{:04x}", code);
      return;
    }
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) code = replacement_character;
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
    json_.append(bytes.begin(), bytes.begin() + length);
  }

  std::string_view rest_;
  std::string json_;
};

}  // namespace

std::optional<std::size_t> ValueScanner::scan(std::string_view text) {
  while (at_ < text.size() && !too_deep()) {
    const char letter = text[at_++];
    if (quote_ != 0) {
      if (letter == '\\') ++at_;
      if (letter == quote_) quote_ = 0;
    } else if (is_quote(letter)) {
      quote_ = letter;
    } else if (letter == '{' || letter == '[' || letter == '(') {
      ++depth_;
    } else if (letter == '}' || letter == ']' || letter == ')') {
      --depth_;
    }
    if (depth_ <= 0 && quote_ == 0) return at_;
  }
  return std::nullopt;
}

std::string to_strict_json(std::string_view text) { return Translator(text).translate(); }

}  // namespace kan::formats
