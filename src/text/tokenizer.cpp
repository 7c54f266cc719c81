#include "text/tokenizer.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <utility>

#include "text/normalise.hpp"

namespace kan {
namespace {

using namespace std::string_view_literals;
using Tokens = std::vector<std::string>;

// Tokenised text no longer shows which way a quotation mark faced, so there is one for both.
constexpr std::string_view quotation_mark = "''";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The length of the token that starts at `at` whatever surrounds it, or 0.
std::size_t standalone_length(std::string_view text, std::size_t at) {
  const char letter = text[at];
  const char next = at + 1 < text.size() ? text[at + 1] : ' ';
  switch (letter) {
    case '.':
      return next == '.' ? std::min(text.find_first_not_of('.', at), text.size()) - at : 0;
    case '-':
    case '\'':
      return next == letter ? 2 : 0;
    case '`':
      return next == letter ? 2 : 1;
    case ',':
    case ':':
      return is_digit(next) ? 0 : 1;
    default:
      if (letter >= 'a' && letter <= 'z') return 0;
      return ";@#$%&?!()[]{}<>\""sv.find(letter) == std::string_view::npos ? 0 : 1;
  }
}

/// The length of the ending that is a token of its own, or 0.
std::size_t ending_length(std::string_view word) {
  constexpr std::array endings{"."sv,   "'"sv,   "n't"sv, "'s"sv, "'m"sv, "'d"sv,
                               "'ll"sv, "'re"sv, "'ve"sv, ","sv,  ":"sv};
  constexpr std::array compounds{std::pair{"cannot"sv, 3}, std::pair{"gonna"sv, 2},
                                 std::pair{"wanna"sv, 2},  std::pair{"gotta"sv, 2},
                                 std::pair{"gimme"sv, 2},  std::pair{"lemme"sv, 2},
                                 std::pair{"'tis"sv, 2},   std::pair{"'twas"sv, 3}};
  for (const std::string_view ending : endings) {
    if (word.size() > ending.size() && word.ends_with(ending)) return ending.size();
  }
  for (const auto& [compound, length] : compounds) {
    if (word == compound) return length;
  }
  return 0;
}

void add_word(std::string_view word, Tokens& tokens) {
  if (word.empty()) return;
  const auto first = std::ssize(tokens);
  while (const std::size_t length = ending_length(word)) {
    tokens.emplace_back(word.substr(word.size() - length));
    word.remove_suffix(length);
  }
  tokens.emplace_back(word);
  std::reverse(tokens.begin() + first, tokens.end());
}

void add_standalone(std::string_view token, Tokens& tokens) {
  if (token == "\"" || token == "``") token = quotation_mark;
  tokens.emplace_back(token.starts_with("..") ? "..." : token);
}

Tokens split_at_marks(std::string_view token, bool at_apostrophes) {
  Tokens pieces;
  std::size_t start = 0;
  for (std::size_t at = 0; at < token.size();) {
    utf8proc_int32_t code = 0;
    const auto length = std::max<utf8proc_ssize_t>(
        1, utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&token[at]),
                            std::ssize(token.substr(at)), &code));
    const auto category = utf8proc_category(code);
    const bool mark = category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_SO;
    if (mark && (at_apostrophes || code != '\'')) {
      add_word(token.substr(start, at - start), pieces);
      pieces.emplace_back(token.substr(at, length));
      start = at + length;
    }
    at += length;
  }
  add_word(token.substr(start), pieces);
  return pieces;
}

}  // namespace

Tokens tokenize(std::string_view text) {
  const std::string folded = fold_characters(decode_markup(text));
  const std::string_view rest = folded;
  Tokens tokens;
  tokens.reserve(rest.size() / 4);
  std::size_t start = 0;
  for (std::size_t at = 0; at < rest.size();) {
    const std::size_t length = rest[at] == ' ' ? 1 : standalone_length(rest, at);
    if (length == 0) {
      ++at;
      continue;
    }
    add_word(rest.substr(start, at - start), tokens);
    if (rest[at] != ' ') add_standalone(rest.substr(at, length), tokens);
    start = at += length;
  }
  add_word(rest.substr(start), tokens);
  return tokens;
}

Tokens split_at_punctuation(std::string_view token) {
  Tokens pieces = split_at_marks(token, false);
  return pieces.size() > 1 ? pieces : split_at_marks(token, true);
}

}  // namespace kan
