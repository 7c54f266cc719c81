#include "text/no_answer.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <string>

#include "text/normalise.hpp"
#include "text/unicode.hpp"

namespace kan {
namespace {

bool has_emoticon(std::string_view text) {
  constexpr std::array faces{":)", ":-)", ":(", ":-(", ";)", ";-)", ":/", ":-/",
                             ":|", "=)",  "=(", ":'(", "^^", "^_^", "-_-"};
  return std::ranges::any_of(faces, [&](auto face) { return text.find(face) < text.size(); });
}

/// A letter, a digit, or a picture such as an emoji or a star.
bool carries_meaning(CodePoint code) {
  constexpr CodePoint replacement_character = 0xfffd;
  const utf8proc_category_t category = utf8proc_category(code);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
         (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO) ||
         (category == UTF8PROC_CATEGORY_SO && code != replacement_character);
}

}  // namespace

bool is_no_answer(std::string_view text) {
  // These are compared without their case, spaces and punctuation.
  constexpr std::array placeholders{
      "na",         "nan",      "null",          "none", "nil",        "undefined", "nocomment",
      "nocomments", "noanswer", "notapplicable", "nat",  "nonegative", "nopositive"};
  // A spreadsheet's errors, as in #VALUE!.
  constexpr std::array after_a_hash{"value", "name", "ref", "div0", "num"};
  // Each of these could be a review, unless it stands in brackets.
  constexpr std::array in_brackets{"blank", "empty", "deleted", "removed", "notext"};
  constexpr std::size_t longest_placeholder = 16;
  if (text == "\\N") return true;
  const std::string plain = decode_markup(text);
  std::string letters;
  for (std::string_view rest = plain; !rest.empty();) {
    const CodePoint code = take_character(rest);
    if (code != broken_byte && carries_meaning(code)) append_utf8(letters, utf8proc_tolower(code));
    if (letters.size() > longest_placeholder) return false;
  }
  if (letters.empty()) return !has_emoticon(plain);
  return std::ranges::count(placeholders, letters) > 0 ||
         (std::ranges::count(after_a_hash, letters) > 0 && plain.starts_with('#') &&
          (plain.ends_with('!') || plain.ends_with('?'))) ||
         (std::ranges::count(in_brackets, letters) > 0 && plain.find_first_of("([") < plain.size());
}

}  // namespace kan
