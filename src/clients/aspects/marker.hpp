#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>
#include "clients/aspects/chain.hpp"
#include "encoder/tokenizers/subwords.hpp"
#include "text/passages.hpp"

namespace kan::aspects {

struct SentenceWords {
  SentenceWords() = default;
  /// `states` has a row for each piece.
  SentenceWords(std::string_view sentence, std::span<const Piece> pieces,
                std::span<const float> states);

  [[nodiscard]] std::size_t size() const { return places.size(); }
  [[nodiscard]] std::span<const float> vector(std::size_t word) const {
    const std::size_t width = vectors.size() / size();
    return std::span(vectors).subspan(word * width, width);
  }
  /// The first word that overlaps `place`, and the one after the last. They are equal if none does.
  [[nodiscard]] std::pair<std::size_t, std::size_t> within(Stretch place) const;

  std::vector<Stretch> places;
  std::vector<float> vectors;  ///< the mean of each one's pieces, at length 1
};

struct EncodedSentence {
  std::string_view text;
  std::span<const Piece> pieces;
  std::span<const float> states;
  SentenceWords words = {text, pieces, states};
};

/// What heads make of one sentence, which must outlive it.
struct Marking {
  std::vector<LikelySpan> spans;
  /// The logits of `sentiment_classes` for the aspect at those places; none if it cannot tell.
  std::function<std::vector<float>(std::span<const Stretch> places)> judge;
};

/// Finds and judges aspects. Any number of threads may call it.
class Marker {
 public:
  /// Spans of less probability than this are not given.
  static constexpr double doubtful = 0.04;

  virtual ~Marker() = default;
  [[nodiscard]] virtual Marking mark(const EncodedSentence& sentence) const = 0;
  /// The probability from which a span of these words is an aspect.
  [[nodiscard]] virtual double sure_from(std::string_view phrase) const = 0;
};

}  // namespace kan::aspects
