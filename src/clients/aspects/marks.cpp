#include "clients/aspects/marks.hpp"
#include <algorithm>
#include "model/scores.hpp"
#include "text/unicode.hpp"

namespace kan::aspects {

namespace {

Stretch place_in(const Marks& marks, const Marks::Found& found) {
  return {marks.words[found.first].place.begin, marks.words[found.end - 1].place.end};
}

/// An aspect that the heads did not find is judged as its words are, on average.
Marks::Found listed_at(const Marks& marks, std::size_t first, std::size_t end) {
  Marks::Found listed{first, end, 1};
  for (const Marks::Found& found : marks.aspects) {
    if (found.first == first && found.end == end) listed.logits = found.logits;
  }
  if (!listed.logits.empty()) return listed;
  listed.logits.resize(marks.words[first].logits.size());
  for (std::size_t word = first; word < end; ++word) {
    for (std::size_t label = 0; label < listed.logits.size(); ++label)
      listed.logits[label] += marks.words[word].logits[label] / static_cast<float>(end - first);
  }
  return listed;
}

/// The list's aspects, the longest first, take the place of any that they overlap.
std::vector<Marks::Found> with_list(const AspectList& list, std::string_view passage,
                                    const Marks& marks) {
  const auto key_of = [&](const Marks::Found& found) {
    return aspect_key(place_in(marks, found).of(passage));
  };
  const auto is_hyphen = [&](std::size_t word) {
    return marks.words[word].place.of(passage) == "-";
  };
  std::vector<Marks::Found> all = marks.aspects;
  for (std::size_t first = 0; first < marks.words.size() && !list.added.empty(); ++first) {
    std::size_t end = std::min(marks.words.size(), first + list.most_words);
    while (end > first && !list.added.contains(key_of({first, end}))) --end;
    if (end == first || is_hyphen(first)) continue;
    if (is_hyphen(end - 1)) end -= 1;
    std::erase_if(all, [&](auto& found) { return found.first < end && first < found.end; });
    all.push_back(listed_at(marks, first, end));
    first = end - 1;
  }
  std::erase_if(all, [&](auto& found) { return list.struck.contains(key_of(found)); });
  std::ranges::sort(all, {}, &Marks::Found::first);
  return all;
}

}  // namespace

bool has_letter(std::string_view text) {
  while (!text.empty()) {
    const CodePoint code = take_character(text);
    if (code >= 0x3040 && code < 0xa000) return true;
    if (is_word_character(code) && (code < '0' || code > '9')) return true;
  }
  return false;
}

std::vector<Mention> mentions_in(std::string_view text, Stretch passage, const Marks& marks,
                                 const AspectList& list) {
  std::vector<Mention> mentions;
  for (const Marks::Found& found : with_list(list, passage.of(text), marks)) {
    const Stretch within = place_in(marks, found);
    const Stretch place{passage.begin + within.begin, passage.begin + within.end};
    const auto listed = list.added.find(aspect_key(place.of(text)));
    const bool is_listed = listed != list.added.end();
    const bool is_handle = text.substr(0, place.begin).ends_with('@') || text[place.begin] == '@';
    if (!has_letter(place.of(text)) || (is_handle && !is_listed)) continue;
    const auto words = std::span(marks.words).first(found.end).subspan(found.first);
    mentions.push_back({.text = std::string(place.of(text)),
                        .listed_as = is_listed ? listed->second : "",
                        .place = place,
                        .sentence = passage,
                        .confidence = found.probability,
                        .is_in_vocabulary = std::ranges::all_of(words, &Marks::Word::is_one_piece),
                        .label = best_class(found.logits),
                        .probabilities = probabilities(found.logits, 1)});
  }
  return mentions;
}

}  // namespace kan::aspects
