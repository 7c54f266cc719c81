#include "text/no_answer.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "base/text.hpp"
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

bool names_nothing(std::string_view text, bool under_cons) {
  constexpr std::size_t longest = 200;
  constexpr std::string_view denials = " no not none nothing nil t cannot cant nope ";
  constexpr std::string_view idle =
      " a about absolutely add all any anything at bad can come comes complain complaint "
      "complaints "
      "con cons could couldn did didn dislike disliked downside downsides else even everything far "
      "fault find found had has have honestly i in is issues it like liked major me mention mind "
      "moment much negative negatives now of particular point points positive positives pro "
      "problems "
      "pros really report right s say so special specific that the there thing things think this "
      "time "
      "to us was we were yet ";
  constexpr std::string_view praise =
      " amazing excellent fine good great love loved lovely ok okay perfect wonderful ";
  constexpr std::string_view reservations =
      " but except apart besides only just other although though however maybe perhaps ";
  if (is_no_answer(text)) return true;
  if (text.size() > longest) return false;
  const auto words_in = [](std::string part) {
    std::ranges::replace_if(
        part,
        [](char byte) {
          return static_cast<unsigned char>(byte) < 0x80 && std::isalnum(byte) == 0;
        },
        ' ');
    std::vector<std::string> words;
    for (const std::string_view word : split(part, ' ')) {
      if (!word.empty()) words.push_back(" " + std::string(word) + " ");
    }
    return words;
  };
  const auto count = [](const std::vector<std::string>& words, std::string_view list) {
    return std::ranges::count_if(
        words, [&](auto& word) { return list.find(word) != std::string_view::npos; });
  };
  const std::string lower = fold_characters(text);
  const auto clause =
      words_in(lower.substr(0, std::min(lower.find_first_of(",.!;\n"), lower.find(" - "))));
  const auto denied = count(clause, denials);
  const auto praised = count(clause, praise);
  if (count(words_in(lower), reservations) > 0 ||
      denied + praised + count(clause, idle) < std::ssize(clause))
    return false;
  // "Nothing was good" and "I didn't like it" are complaints, and so nothing only under pros.
  if (denied == 0) return under_cons && praised + count(clause, " liked ") > 0;
  const bool denies_praise =
      praised > 0 || (count(clause, " like liked ") > 0 && count(clause, " t not ") == denied);
  const bool is_all_praise =
      count(clause, " all everything ") > 0 && praised > 0 && clause[0] == " nothing ";
  return !under_cons || !denies_praise || is_all_praise;
}

}  // namespace kan
