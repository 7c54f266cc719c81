#include "encoder/words.hpp"
#include <algorithm>
#include "base/text.hpp"

namespace kan {

std::vector<WordSpan> words_in(std::string_view text, std::span<const Piece> pieces) {
  std::vector<WordSpan> words;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const std::string_view spelled = trim(Stretch{pieces[i].begin, pieces[i].end}.of(text));
    if (spelled.empty()) continue;
    const auto begin = static_cast<std::size_t>(spelled.data() - text.data());
    if (words.empty() || begin > words.back().place.end ||
        (begin == words.back().place.end && !is_inside_word(text, begin)))
      words.push_back({{begin, begin}, i});
    words.back().place.end = std::max(words.back().place.end, begin + spelled.size());
    words.back().end_piece = i + 1;
  }
  return words;
}

}  // namespace kan
