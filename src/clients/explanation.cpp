#include "clients/explanation.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "text/passages.hpp"
#include "text/unicode.hpp"

namespace kan::analytic {
namespace {

/// Until then, `start` and `end` are in bytes.
void count_in_code_points(std::vector<WordShare>& words, std::string_view text) {
  CodePointCounter counter(text);
  for (WordShare& word : words) {
    word.text = text.substr(word.start, word.end - word.start);
    word.start = counter.before(word.start);
    word.end = counter.before(word.end);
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
