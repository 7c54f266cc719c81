#include "text/language.hpp"
#include <utf8proc.h>
#include <algorithm>
#include <array>
#include <cstdio>

// CLD2 names FILE without including its header.
#include <cld2/public/compact_lang_det.h>
#include "base/text.hpp"
#include "text/normalise.hpp"
#include "text/unicode.hpp"

namespace kan {

namespace {

/// A text's first words, without numbers, handles, tags and links, which are in no language.
struct Wording {
  std::string text;
  std::size_t words = 0;
  std::size_t bytes = 0;
  std::size_t english_bytes = 0;
  bool is_ascii = true;
};

bool is_letter(CodePoint code) {
  if (code == broken_byte || (code >= 0xfe00 && code <= 0xfe0f)) return false;
  const utf8proc_category_t category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_MC;
}

/// Removes the characters that a text starts with, for as long as they are letters or are not.
std::string_view take_run(std::string_view& text, bool of_letters) {
  const std::string_view before = text;
  for (std::string_view rest = text;
       !rest.empty() && is_letter(take_character(rest)) == of_letters;)
    text = rest;
  return before.substr(0, before.size() - text.size());
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

/// English has taken these with their accents, so they are a sign of no language.
bool is_borrowed(std::string_view word) {
  constexpr std::string_view borrowed =
      " açaí à brûlée café canapé cliché consommé crème crêpe décor déjà éclair entrée façade "
      "fiancé "
      "fiancée flambé frappé gruyère jalapeño latté matinée naïve pâté phở piña pokémon purée "
      "puréed "
      "résumé rosé sauté sautéed soufflé touché voilà ";
  std::string stem = fold_characters(word);
  if (stem.ends_with('s')) stem.pop_back();
  return borrowed.find(" " + stem + " ") != std::string_view::npos;
}

Wording wording_of(std::string_view text, const std::function<bool(std::string_view)>& is_english) {
  constexpr std::size_t bytes_read = 1000;
  Wording wording;
  for (std::string_view rest = text.substr(0, bytes_read); !rest.empty();) {
    const std::string_view gap = take_run(rest, false);
    if (gap.ends_with('@') || gap.ends_with('#') || rest.starts_with("http")) {
      while (!rest.empty() && rest[0] > ' ' && is_ascii(rest.substr(0, 1))) rest.remove_prefix(1);
    }
    const std::string_view word = take_run(rest, true);
    if (word.empty() || (!is_ascii(word) && is_borrowed(word))) continue;
    wording.text.append(word).push_back(' ');
    ++wording.words;
    wording.bytes += word.size();
    wording.english_bytes += is_ascii(word) && is_english(word) ? word.size() : 0;
    wording.is_ascii &= is_ascii(word);
  }
  return wording;
}

CLD2::Language likeliest_language(const std::string& words) {
  std::array<CLD2::Language, 3> languages{};
  std::array<int, 3> percents{};
  std::array<double, 3> scores{};
  int bytes = 0;
  int valid_bytes = 0;
  bool is_reliable = false;
  return CLD2::ExtDetectLanguageSummaryCheckUTF8(
      words.c_str(), static_cast<int>(words.size()), /*is_plain_text=*/true, nullptr,
      CLD2::kCLDFlagBestEffort, languages.data(), percents.data(), scores.data(), nullptr, &bytes,
      &is_reliable, &valid_bytes);
}

}  // namespace

std::string foreign_language(std::string_view text,
                             const std::function<bool(std::string_view word)>& is_english) {
  const Wording wording = wording_of(text, is_english);
  // CLD2 takes "gud" for Danish and "Amazing gnocchi" for Italian. So a few plain words must be
  // less English, and in a language that many reviews are written in.
  const bool is_slight = wording.is_ascii && wording.words < 5;
  const double most_english = is_slight ? 0.45 : 0.8;
  if (static_cast<double>(wording.english_bytes) >=
      most_english * static_cast<double>(wording.bytes))
    return "";
  constexpr std::array common{CLD2::FRENCH, CLD2::GERMAN,     CLD2::INDONESIAN, CLD2::ITALIAN,
                              CLD2::POLISH, CLD2::PORTUGUESE, CLD2::SPANISH,    CLD2::TURKISH};
  // It also takes a line of slang for Albanian or Afrikaans.
  constexpr std::array less_common{CLD2::CROATIAN, CLD2::CZECH,   CLD2::DANISH,    CLD2::DUTCH,
                                   CLD2::FINNISH,  CLD2::MALAY,   CLD2::NORWEGIAN, CLD2::ROMANIAN,
                                   CLD2::SWAHILI,  CLD2::SWEDISH, CLD2::TAGALOG};
  const CLD2::Language language = likeliest_language(wording.text);
  const bool is_credible = !wording.is_ascii || wording.words > 12 ||
                           std::ranges::count(common, language) > 0 ||
                           (!is_slight && std::ranges::count(less_common, language) > 0);
  if (language == CLD2::ENGLISH || language == CLD2::UNKNOWN_LANGUAGE || !is_credible) return "";
  // A few characters do not show which script of Chinese they are in.
  return CLD2::LanguageCode(language == CLD2::CHINESE_T ? CLD2::CHINESE : language);
}

Stretch translation_in(std::string_view text) {
  constexpr std::string_view opening = "(Translated by Google)";
  const std::size_t mark = text.find(opening);
  if (mark == std::string_view::npos) return {0, text.size()};
  const Stretch part{mark + opening.size(), std::min(text.size(), text.find("(Original)", mark))};
  return trim(part.of(text)).empty() ? Stretch{0, text.size()} : part;
}

std::vector<Stretch> passages_in(std::string_view text, std::size_t short_bytes) {
  const Stretch part = translation_in(text);
  std::vector<Stretch> sentences = sentences_in(part.of(text));
  // A short review is one passage, or one for each paragraph.
  if (sentences.size() > 1 && sentences.back().end - sentences.front().begin <= short_bytes) {
    for (std::size_t i = sentences.size() - 1; i > 0; --i) {
      const Stretch gap{sentences[i - 1].end, sentences[i].begin};
      if (std::ranges::count(gap.of(part.of(text)), '\n') > 1) continue;
      sentences[i - 1].end = sentences[i].end;
      sentences.erase(sentences.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
  for (auto& [begin, end] : sentences) {
    begin += part.begin;
    end += part.begin;
  }
  return sentences;
}

}  // namespace kan
