#include "tables/scores.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "tables/formats/column_names.hpp"
#include "tables/label_meaning.hpp"

namespace kan {

std::optional<double> score_in(std::string_view label) {
  constexpr std::array words{"one", "two", "three", "four", "five"};
  const auto [number, word] = meaning_of(label);
  if (word.empty()) return label.empty() ? std::nullopt : std::optional(number);
  for (const std::string_view after :
       {"/10", " / 10", " out of 10", " - ", " = ", " (", " \u2013"}) {
    const std::size_t end = word.find(after);
    // "1 - 5 years" is a range.
    if (end == std::string::npos ||
        word.find_first_of("0123456789", end + after.size()) < word.size())
      continue;
    if (const auto first = meaning_of(word.substr(0, end)); end > 0 && first.second.empty())
      return first.first;
  }
  const auto* const spelled = std::ranges::find(words, word.substr(0, word.rfind(" star")));
  return spelled == words.end() ? std::nullopt : std::optional<double>(spelled - words.begin() + 1);
}

void Scale::add(std::string_view label) {
  const std::optional<double> score = score_in(label);
  if (!score) return;
  highest_ = std::max(highest_, *score);
  lowest_ = std::min(lowest_, *score);
  is_out_of_ten_ = is_out_of_ten_ || is_spelled_out_of_ten(label);
  ++(*score <= 5 ? up_to_five_ : (*score <= 10 ? up_to_ten_ : beyond_ten_));
}

void Scale::settle(std::string_view column) {
  of_promoters_ = formats::names_promoter_score(column) && up_to_ten_ > 0;
  // A few high numbers among stars are slips.
  is_known_ = 9 * beyond_ten_ <= up_to_five_ + up_to_ten_ &&
              (highest_ > 1 || lowest_ > 0 || is_out_of_ten_);
  is_out_of_ten_ = is_known_ && (is_out_of_ten_ || of_promoters_ ||
                                 9 * up_to_ten_ >= std::max<std::int64_t>(1, up_to_five_));
}

std::optional<double> Scale::stars(std::string_view label) const {
  const std::optional<double> score = score_in(label);
  if (!is_known_ || !score || *score < (is_out_of_ten_ ? 0 : 0.5) ||
      *score > (is_out_of_ten_ ? 10 : 5))
    return std::nullopt;
  return is_out_of_ten_ ? std::max(0.5, *score / 2) : *score;
}

std::optional<double> Scale::side_as_stars(std::string_view label) const {
  const std::optional<double> own = stars(label);
  if (!own || !is_out_of_ten_) return own;
  const double score = std::round(2 * *own);
  if (!of_promoters_) return std::ceil(score / 2);
  return score <= 6 ? 1 : (score <= 8 ? 3 : 5);
}

const char* Scale::sides() const {
  return of_promoters_ ? "a score out of ten, which is negative up to 6 and positive from 9"
                       : "a score out of ten, which is negative up to 4 and positive from 7";
}

}  // namespace kan
