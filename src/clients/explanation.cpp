#include "clients/explanation.hpp"
#include <algorithm>
#include "encoder/words.hpp"
#include "model/scores.hpp"
#include "text/unicode.hpp"

namespace kan::analytic {

namespace {

std::size_t pieces_in(std::span<const WordSpan> words) {
  return words.back().end_piece - words.front().first_piece;
}

/// Encoding a whole text again for each word would take the square of its length. So a long one is
/// cut into passages of like length, at the ends of sentences where it has any.
std::vector<std::span<const WordSpan>> passages_of(std::span<const WordSpan> words,
                                                   std::string_view text) {
  constexpr std::size_t longest_whole = 64;
  constexpr std::size_t shortest = 16;
  constexpr std::size_t longest = 44;
  std::vector<std::span<const WordSpan>> passages;
  const bool is_long = !words.empty() && pieces_in(words) > longest_whole;
  for (std::size_t count = 1; is_long && count < words.size(); ++count) {
    const std::size_t length = pieces_in(words.first(count));
    const bool ends_sentence = words[count - 1].place.of(text).find_first_of(".!?") == 0;
    if (length < (ends_sentence ? shortest : longest) || pieces_in(words.subspan(count)) < shortest)
      continue;
    passages.push_back(words.first(count));
    words = words.subspan(std::exchange(count, 0));
  }
  if (!words.empty()) passages.push_back(words);
  return passages;
}

/// The passage as a text by itself, and then without each of its words.
std::vector<std::vector<std::int32_t>> variants_of(std::span<const WordSpan> passage,
                                                   std::span<const Piece> pieces) {
  std::vector<std::vector<std::int32_t>> variants;
  const auto add_without = [&](std::size_t first, std::size_t end) {
    std::vector<std::int32_t>& tokens = variants.emplace_back();
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const bool is_in_passage = i >= passage.front().first_piece && i < passage.back().end_piece;
      if (pieces[i].end == 0 || (is_in_passage && (i < first || i >= end)))
        tokens.push_back(pieces[i].id);
    }
  };
  add_without(0, 0);
  // A word takes with it the piece that SentencePiece may give the space before it.
  for (std::size_t first = 0; const WordSpan& word : passage)
    add_without(std::exchange(first, word.end_piece), word.end_piece);
  return variants;
}

}  // namespace

Explanation explain(const SentenceEncoder& encoder, const Head& head, std::span<const float> logits,
                    std::vector<int> classes, std::string_view text,
                    std::span<const Piece> pieces) {
  std::ranges::stable_sort(classes, std::greater(), [&](int label) { return logits[label]; });
  const auto log_odds = [&](std::span<const float> own) {
    return double{own[classes[0]]} - own[classes[1]];
  };
  Explanation found{.base = log_odds(logits), .runner_up = classes[1]};
  const std::vector<WordSpan> words = words_in(text, pieces);
  CodePointCounter counter(text);
  for (const std::span<const WordSpan> passage : passages_of(words, text)) {
    const auto variants = variants_of(passage, pieces);
    const Array<float> vectors =
        encoder.encode(std::vector<TokenIds>(variants.begin(), variants.end()));
    const double whole = log_odds(head.logits(row_of(vectors, 0)));
    // A text's vector is a mean over its tokens, so a passage counts by its share of them.
    const double share =
        static_cast<double>(pieces_in(passage)) / static_cast<double>(pieces_in(words));
    for (int variant = 0; const WordSpan& word : passage) {
      const double weight = share * (whole - log_odds(head.logits(row_of(vectors, ++variant))));
      found.words.push_back({std::string(word.place.of(text)), counter.before(word.place.begin),
                             counter.before(word.place.end), weight});
      found.base -= weight;
    }
  }
  return found;
}

}  // namespace kan::analytic
