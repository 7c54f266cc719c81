#include "tables/near_labels.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "tables/label_meaning.hpp"
#include "text/normalise.hpp"
#include "text/unicode.hpp"

namespace kan {
namespace {

/// In lower case, and without what only parts or ends words.
std::u32string letters_of(std::string_view label) {
  const std::string folded = fold_characters(label);
  std::u32string letters;
  for (std::string_view rest = folded; !rest.empty();) {
    const auto code = static_cast<char32_t>(take_character(rest));
    const bool is_sign = code == U'-' && (rest.empty() || letters.empty());
    if (is_sign || std::u32string_view(U" _-.,;:'\"`").find(code) == std::u32string_view::npos)
      letters += code;
  }
  return letters;
}

/// Whether at most `slips` letters were added, dropped, changed or swapped with their neighbour.
bool within_slips(std::u32string_view one, std::u32string_view other, int slips) {
  while (!one.empty() && !other.empty() && one[0] == other[0]) {
    one.remove_prefix(1);
    other.remove_prefix(1);
  }
  if (one.empty() || other.empty()) return std::cmp_less_equal(one.size() + other.size(), slips);
  if (slips-- == 0) return false;
  const bool swapped =
      one.size() > 1 && other.size() > 1 && one[0] == other[1] && one[1] == other[0];
  return within_slips(one.substr(1), other, slips) || within_slips(one, other.substr(1), slips) ||
         within_slips(one.substr(1), other.substr(1), slips) ||
         (swapped && within_slips(one.substr(2), other.substr(2), slips));
}

std::u32string digits_of(std::u32string letters) {
  std::erase_if(letters, [](char32_t code) { return code < U'0' || code > U'9'; });
  return letters;
}

/// Classes are often told apart by a last letter of their own, as in "type A".
bool ends_in_a_lone_letter(std::string_view label) {
  return label.size() > 2 && std::string_view(" _-").find(label[label.size() - 2]) < 3;
}

}  // namespace

bool is_near_spelling(const LabelUse& rarer, const LabelUse& commoner) {
  constexpr std::size_t longest = 200;
  const LabelMeaning meaning = meaning_of(rarer.label);
  const LabelMeaning other_meaning = meaning_of(commoner.label);
  if (meaning.second.empty() || other_meaning.second.empty() ||
      std::max(rarer.label.size(), commoner.label.size()) > longest)
    return false;
  const std::u32string one = letters_of(rarer.label);
  const std::u32string other = letters_of(commoner.label);
  if (one == other) return !one.empty();
  if (is_sentiment_word(meaning) && is_sentiment_word(other_meaning))
    return one.starts_with(other.substr(0, 3));

  const std::size_t shorter = std::min(one.size(), other.size());
  // In these scripts a character is a whole word or syllable.
  const bool has_wide_letters =
      std::ranges::any_of(one + other, [](char32_t code) { return code >= 0x2e80; });
  const bool is_opposite = one.size() != other.size() + 1 && other.size() != one.size() + 1 &&
                           (one.ends_with(other) || other.ends_with(one));
  const bool is_rare = (rarer.reviews <= 3 ? 2 : 10) * rarer.reviews <= commoner.reviews ||
                       (is_sentiment_word(other_meaning) && other.size() > 3);
  return is_rare && shorter >= 3 && !has_wide_letters && !is_opposite &&
         digits_of(one) == digits_of(other) &&
         !(ends_in_a_lone_letter(rarer.label) && ends_in_a_lone_letter(commoner.label)) &&
         within_slips(one, other, is_sentiment_word(other_meaning) && shorter >= 6 ? 2 : 1);
}

}  // namespace kan
