#include "methods/analytic/explanation.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/text.hpp"
#include "text/unicode.hpp"

namespace kan::analytic {
namespace {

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

/// Whether a word runs on across this byte, as it does on both sides of the apostrophe in "can't".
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

/// Until then, `start` and `end` are in bytes.
void count_in_code_points(std::vector<WordShare>& words, std::string_view text) {
  std::string_view rest = text;
  std::size_t passed = 0;
  const auto advance_to = [&](std::size_t byte) {
    for (; text.size() - rest.size() < byte; ++passed) take_character(rest);
    return passed;
  };
  for (WordShare& word : words) {
    word.text = text.substr(word.start, word.end - word.start);
    word.start = advance_to(word.start);
    word.end = advance_to(word.end);
  }
}

}  // namespace

Explanation explain(const Head& head, std::span<const float> logits, std::string_view text,
                    std::span<const Piece> pieces, std::span<const float> states, double length) {
  std::vector<int> ranking(logits.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::stable_sort(ranking, std::greater(), [&](int label) { return logits[label]; });
  const std::span<const float> given = head.row(ranking[0]);
  const std::span<const float> other = head.row(ranking[1]);

  Explanation found{.base = double{logits[ranking[0]]} - logits[ranking[1]],
                    .runner_up = ranking[1]};
  double waiting = 0;  // SentencePiece may give the space before a word a piece of its own
  for (std::size_t token = 0; token < pieces.size(); ++token) {
    const Piece& piece = pieces[token];
    if (piece.end == 0) continue;
    for (std::size_t i = 0; i < given.size(); ++i) {
      waiting += (double{given[i]} - other[i]) *
                 (states[token * given.size() + i] / length - head.centre[i]) /
                 static_cast<double>(pieces.size());
    }
    const std::string_view spelled = trim(text.substr(piece.begin, piece.end - piece.begin));
    if (spelled.empty()) continue;
    const auto start = static_cast<std::size_t>(spelled.data() - text.data());
    const bool continues =
        !found.words.empty() && (start < found.words.back().end ||
                                 (start == found.words.back().end && is_inside_word(text, start)));
    WordShare& word =
        continues ? found.words.back() : found.words.emplace_back(WordShare{.start = start});
    word.end = std::max(word.end, start + spelled.size());
    word.weight += waiting;
    found.base -= std::exchange(waiting, 0);
  }
  count_in_code_points(found.words, text);
  return found;
}

}  // namespace kan::analytic
