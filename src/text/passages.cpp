#include "text/passages.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "base/text.hpp"
#include "text/normalise.hpp"
#include "text/unicode.hpp"

namespace kan {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

constexpr auto odd_plurals =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"buses", "bus"},
                                                                  {"lenses", "lens"},
                                                                  {"quiches", "quiche"},
                                                                  {"brioches", "brioche"},
                                                                  {"headaches", "headache"},
                                                                  {"knives", "knife"},
                                                                  {"shelves", "shelf"},
                                                                  {"leaves", "leaf"},
                                                                  {"loaves", "loaf"},
                                                                  {"scarves", "scarf"}});

/// The start of the character that ends at `end`.
std::size_t step_back(std::string_view text, std::size_t end) {
  --end;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) --end;
  return end;
}

CodePoint character_at(std::string_view text, std::size_t at) {
  text.remove_prefix(at);
  return text.empty() ? broken_byte : take_character(text);
}

bool ends_in_abbreviation(std::string_view text) {
  constexpr std::array abbreviations{"mr", "mrs", "ms", "dr", "st", "vs", "e.g", "i.e", "approx"};
  return std::ranges::count(abbreviations, ascii_lower(text.substr(text.rfind(' ') + 1))) > 0;
}

/// Where the first sentence of `text` ends.
std::size_t first_sentence_end(std::string_view text) {
  constexpr std::size_t longest = 500;
  const auto is = [&](std::size_t at, int (*kind)(int)) {
    return at < text.size() && kind(static_cast<unsigned char>(text[at])) != 0;
  };
  for (std::size_t at = 1; at < std::min(text.size(), longest); ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with('\n') || rest.starts_with("<br") || rest.starts_with("<p>")) return at;
    if (rest.starts_with("\u3002") || rest.starts_with("\uff01") || rest.starts_with("\uff1f"))
      return at + 3;
    if (std::string_view(".!?").find(rest[0]) == nowhere) continue;
    const std::size_t end = std::min(text.find_first_not_of(".!?\")", at), text.size());
    // People leave out the space, as in "broke.The".
    const bool parts =
        is(end, isspace) || (is(at - 1, islower) && is(end, isupper) && is(end + 1, islower));
    if (parts && (rest[0] != '.' || !ends_in_abbreviation(text.substr(0, at))))
      return std::min(end, longest);
    at = end - 1;
  }
  if (text.size() <= longest) return text.size();
  const std::size_t space = text.rfind(' ', longest);
  return space != nowhere && space > longest / 2 ? space : step_back(text, longest);
}

/// As long as `text`, so that places carry over.
std::string lower_in_place(std::string_view text) {
  std::string lower;
  while (!text.empty()) {
    const std::string_view before = text;
    take_character(text);
    const std::string_view character = before.substr(0, before.size() - text.size());
    const std::string folded = fold_characters(character);
    lower += folded.size() == character.size() ? folded : character;
  }
  return lower;
}

std::size_t find_word_start(const std::string& text, std::string_view word, std::size_t from = 0) {
  std::size_t at = text.find(word, from);
  while (at != nowhere && at > 0 && is_inside_word(text, at)) at = text.find(word, at + 1);
  return at;
}

/// The first whole words that start with `stem` and have this aspect_key.
std::optional<Stretch> find_whole(const std::string& text, std::string_view stem,
                                  const std::string& key) {
  for (std::size_t at = find_word_start(text, stem); at != nowhere;
       at = find_word_start(text, stem, at + 1)) {
    std::string_view rest = std::string_view(text).substr(at + stem.size());
    while (!rest.empty() && is_inside_word(text, text.size() - rest.size())) take_character(rest);
    const Stretch place{at, text.size() - rest.size()};
    if (aspect_key(place.of(text)) == key) return place;
  }
  return std::nullopt;
}

}  // namespace

bool is_inside_word(std::string_view text, std::size_t at) {
  const auto is_apostrophe = [](CodePoint code) { return code == '\'' || code == 0x2019; };
  std::size_t before = step_back(text, at);
  if (before > 0 && is_apostrophe(character_at(text, before))) {
    before = step_back(text, before);
  } else if (std::string_view rest = text.substr(at); is_apostrophe(take_character(rest))) {
    at = text.size() - rest.size();
  }
  return is_word_character(character_at(text, before)) && is_word_character(character_at(text, at));
}

std::vector<Stretch> sentences_in(std::string_view text) {
  std::vector<Stretch> sentences;
  for (std::string_view rest = trim(text); !rest.empty();) {
    const std::string_view sentence =
        trim(rest.substr(0, std::max<std::size_t>(1, first_sentence_end(rest))));
    const auto begin = static_cast<std::size_t>(sentence.data() - text.data());
    sentences.push_back({begin, begin + sentence.size()});
    rest = trim(rest.substr(sentence.size()));
  }
  return sentences;
}

std::vector<Stretch> places_of(std::string_view phrase, std::string_view text) {
  const std::string wanted = lower_in_place(trim(phrase));
  if (wanted.empty()) return {};
  const std::string lower = lower_in_place(text);
  // A plural differs from its singular in three letters at most.
  for (std::size_t end = wanted.size(), cut = 0; end > 0 && cut <= 3; ++cut) {
    if (const auto place = find_whole(lower, wanted.substr(0, end), aspect_key(wanted)))
      return {*place};
    end = step_back(wanted, end);
  }
  for (const std::size_t at : {find_word_start(lower, wanted), lower.find(wanted)}) {
    if (at != nowhere) return {{at, at + wanted.size()}};
  }
  std::vector<Stretch> places;
  for (const std::string_view word : split(wanted, ' ')) {
    if (word.size() < 3) continue;
    const std::string_view stem = word.substr(0, std::max<std::size_t>(4, word.size() - 2));
    if (const std::size_t at = find_word_start(lower, stem); at != nowhere)
      places.push_back({at, at + stem.size()});
  }
  std::ranges::sort(places);
  return places;
}

std::string aspect_key(std::string_view phrase) {
  std::string key = fold_characters(phrase);
  if (key.ends_with("'s")) key.resize(key.size() - 2);
  std::erase_if(key, [](char byte) { return byte == ' ' || byte == '-'; });
  for (const auto& [plural, singular] : odd_plurals) {
    if (key.ends_with(plural)) key.replace(key.size() - plural.size(), plural.size(), singular);
  }
  if (key.size() <= 3) return key;
  if (key.ends_with("ies")) return key.substr(0, key.size() - 3) + "y";
  if (key.ends_with("ie")) return key.substr(0, key.size() - 2) + "y";
  for (const char* ending : {"sses", "shes", "ches", "xes", "toes"}) {
    if (key.ends_with(ending)) return key.substr(0, key.size() - 2);
  }
  if (key.ends_with('s') && !key.ends_with("ss")) key.pop_back();
  return key;
}

}  // namespace kan
