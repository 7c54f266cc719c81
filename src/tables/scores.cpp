#include "tables/scores.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "tables/formats/column_names.hpp"
#include "tables/label_meaning.hpp"

namespace kan {
namespace {

std::optional<double> bare_number(std::string_view text) {
  const auto [number, word] = meaning_of(text);
  return word.empty() && !text.empty() ? std::optional(number) : std::nullopt;
}

/// On some scales 1 is best, as "1 - Excellent" and "5 - Poor" show.
bool runs_backwards(std::string_view label, double score) {
  const Names words = formats::words_of(label);
  const bool is_low = formats::has_any(
      words, " not poor bad terrible awful worst dissatisfied unsatisfied unhappy disagree ");
  return score == 1 ? !is_low && formats::has_any(
                                     words, " excellent great good best satisfied happy agree ")
                    : score >= 5 && is_low && !formats::has_any(words, " neither nor ");
}

}  // namespace

std::optional<double> score_in(std::string_view label) {
  constexpr std::array words{"one", "two", "three", "four", "five"};
  const auto [number, word] = meaning_of(label);
  if (word.empty()) return label.empty() ? std::nullopt : std::optional(number);
  for (const std::string_view mark :
       {"/10", " / 10", " out of 10", " - ", " = ", " (", " \u2013 "}) {
    const std::size_t at = word.find(mark);
    if (at == std::string::npos) continue;
    const std::string_view before = std::string_view(word).substr(0, at);
    const std::string_view after = std::string_view(word).substr(at + mark.size());
    // "1 - 5 years" is a range.
    const auto has_digit = [](std::string_view part) {
      return part.find_first_of("0123456789") < part.size();
    };
    if (has_digit(before) != has_digit(after))
      return bare_number(has_digit(before) ? before : after);
  }
  const auto* const spelled = std::ranges::find(words, word.substr(0, word.rfind(" star")));
  return spelled == words.end() ? std::nullopt : std::optional<double>(spelled - words.begin() + 1);
}

void Scale::add(std::string_view label) {
  const std::optional<double> score = score_in(label);
  if (!score) return;
  ++count_;
  above_five_ += *score > 5 ? 1 : 0;
  above_ten_ += *score > 10 ? 1 : 0;
  if (*score <= 10) highest_ = std::max(highest_, *score);
  lowest_ = std::min(lowest_, *score);
  is_out_of_ten_ = is_out_of_ten_ || is_spelled_out_of_ten(label);
  runs_backwards_ = runs_backwards_ || runs_backwards(label, *score);
}

void Scale::settle(std::string_view column) {
  // A few high numbers among stars are slips, and a scale may also end at 6 or 7.
  const bool are_stars = 10 * above_five_ < count_ && (highest_ > 1 || lowest_ > 0);
  is_out_of_ten_ =
      (is_out_of_ten_ || formats::names_scale_of_ten(column) || (!are_stars && highest_ > 7)) &&
      10 * above_ten_ < count_ && !runs_backwards_;
  is_known_ = is_out_of_ten_ || (are_stars && !runs_backwards_);
  of_promoters_ = formats::names_promoter_score(column);
}

std::optional<double> Scale::stars(std::string_view label) const {
  const double score = score_in(label).value_or(-1);
  if (is_out_of_ten_ && score >= 0 && score <= 10) return std::max(0.5, score / 2);
  return is_known_ && score >= 0.5 && score <= 5 ? std::optional(score) : std::nullopt;
}

std::optional<double> Scale::side_as_stars(std::string_view label) const {
  const std::optional<double> own = stars(label);
  if (!own || !is_out_of_ten_) return own;
  const double score = std::round(2 * *own);
  if (!of_promoters_) return std::ceil(score / 2);
  if (score <= 6) return 1;
  return score <= 8 ? 3 : 5;
}

const char* Scale::sides() const {
  return of_promoters_ ? "a score out of ten, which is negative up to 6 and positive from 9"
                       : "a score out of ten, which is negative up to 4 and positive from 7";
}

}  // namespace kan
