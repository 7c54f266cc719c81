#include "tables/label_meaning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "text/normalise.hpp"

namespace kan {
namespace {

/// As spreadsheets write numbers in much of the world.
std::optional<double> number_in(std::string_view text) {
  std::string digits(text.starts_with("\u2212") ? fmt::format("-{}", text.substr(3)) : text);
  if (const auto comma = digits.find(','); comma != std::string::npos && digits.size() - comma < 4)
    digits[comma] = '.';
  const auto number = parse_number<double>(digits);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

bool take_any(std::string_view& text, std::initializer_list<std::string_view> starts) {
  const auto* const found =
      std::ranges::find_if(starts, [&](auto start) { return text.starts_with(start); });
  if (found != starts.end()) text = trim(text.substr(found->size()));
  return found != starts.end();
}

std::optional<double> drawn_stars(std::string_view text) {
  double stars = 0;
  while (take_any(text, {"\u2605", "\u2b50\ufe0f", "\u2b50"})) ++stars;
  if (take_any(text, {"\u00bd"})) stars += 0.5;
  while (text.starts_with("\u2606")) text.remove_prefix(3);
  return stars > 0 && text.empty() ? std::optional(stars) : std::nullopt;
}

/// "4 stars", "rated 4/5", "4,0 von 5 sternen".
std::optional<double> worded_stars(std::string_view text) {
  take_any(text, {"rated"});
  const std::size_t end = std::min(text.find_first_not_of("0123456789.,"), text.size());
  const auto number = number_in(text.substr(0, end));
  text = trim(text.substr(end));
  const bool has_scale = take_any(text, {"out of", "of", "/", "von", "sur", "de", "su", "van"});
  if (has_scale && !take_any(text, {"5.0", "5,0", "5"})) return std::nullopt;
  const bool has_unit =
      take_any(text, {"star rating", "stars", "star", "-star", "sternen", "sterne", "stern",
                      "\u00e9toiles", "\u00e9toile", "estrellas", "estrella", "stelle", "stella",
                      "sterren", "bubbles", "\u2605", "\u661f"});
  return (has_scale || has_unit) && text.empty() ? number : std::nullopt;
}

}  // namespace

LabelMeaning meaning_of(std::string_view label) {
  constexpr std::size_t longest_number = 40;
  if (label.starts_with(fasttext_prefix)) label.remove_prefix(fasttext_prefix.size());
  std::string lower = ascii_lower(label);
  if (label.size() <= longest_number) {
    if (const auto stars = drawn_stars(label)) return {*stars, ""};
    if (std::ranges::any_of(label, [](unsigned char byte) { return byte >= 0x80; }))
      lower = ascii_lower(compatible_form(lower));
    for (const auto read : {number_in, worded_stars}) {
      if (const auto number = read(lower)) return {*number, ""};
    }
  }
  return {std::numeric_limits<double>::infinity(), std::move(lower)};
}

bool is_spelled_as_rating(std::string_view label) {
  return !number_in(label) &&
         (drawn_stars(label) || worded_stars(ascii_lower(label)) || is_spelled_out_of_ten(label));
}

bool is_spelled_out_of_ten(std::string_view label) {
  std::string_view rest = trim(label.substr(std::min(label.find_first_of("/ "), label.size())));
  return number_in(label.substr(0, label.find_first_of("/ "))) && take_any(rest, {"/", "out of"}) &&
         rest == "10";
}

bool is_star(const LabelMeaning& meaning) {
  return is_rating(meaning) && meaning.first == std::floor(meaning.first);
}

bool is_rating(const LabelMeaning& meaning) {
  const double halves = 2 * meaning.first;
  return halves >= 1 && halves <= 10 && halves == std::floor(halves);
}

bool is_sentiment_word(const LabelMeaning& meaning) {
  constexpr std::array words{"positive", "negative", "neutral", "mixed", "pos", "neg", "neu"};
  return std::ranges::count(words, meaning.second) > 0;
}

}  // namespace kan
