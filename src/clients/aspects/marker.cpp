#include "clients/aspects/marker.hpp"
#include <algorithm>
#include "encoder/sentence_encoder.hpp"
#include "encoder/words.hpp"

namespace kan::aspects {

SentenceWords::SentenceWords(std::string_view sentence, std::span<const Piece> pieces,
                             std::span<const float> states) {
  const std::size_t width = states.size() / pieces.size();
  for (const auto& [place, first_piece, end_piece] : words_in(sentence, pieces)) {
    places.push_back(place);
    vectors.resize(vectors.size() + width);
    const std::span sum = std::span(vectors).last(width);
    for (std::size_t piece = first_piece; piece < end_piece; ++piece)
      std::ranges::transform(sum, states.subspan(piece * width, width), sum.begin(), std::plus());
    scale_to_unit(sum, sum);
  }
}

std::pair<std::size_t, std::size_t> SentenceWords::within(Stretch place) const {
  const auto first = std::ranges::upper_bound(places, place.begin, {}, &Stretch::end);
  const auto end = std::ranges::lower_bound(first, places.end(), place.end, {}, &Stretch::begin);
  return {first - places.begin(), end - places.begin()};
}

}  // namespace kan::aspects
