#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Sentences and phrases, by their place in a text.
namespace kan {

/// In bytes.
struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string_view of(std::string_view text) const {
    return text.substr(begin, end - begin);
  }
  [[nodiscard]] bool holds(const Stretch& other) const {
    return begin <= other.begin && other.end <= end && begin < end;
  }
  auto operator<=>(const Stretch&) const = default;
};

/// Trimmed, and none of them empty. One that runs on for long is cut at a space.
std::vector<Stretch> sentences_in(std::string_view text);

/// The first place where `phrase` is whole words, in any case or number. Failing that, where it
/// starts a word or stands inside one, and failing that, each of its words with some ending.
std::vector<Stretch> places_of(std::string_view phrase, std::string_view text);

/// Whether a word runs on across this byte, as it does on both sides of the apostrophe in "can't".
bool is_inside_word(std::string_view text, std::size_t at);

/// What an aspect's spellings share: lower case, no spaces or hyphens, and no English plural.
std::string aspect_key(std::string_view phrase);

}  // namespace kan
