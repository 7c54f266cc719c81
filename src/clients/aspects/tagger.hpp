#pragma once

#include <unordered_map>

#include "clients/aspects/chain.hpp"
#include "clients/head.hpp"
#include "encoder/tokenizers/subwords.hpp"
#include "text/passages.hpp"

/// Finding aspects in a sentence: a ridge head scores each word, and a CRF reads those scores.
namespace kan::aspects {

/// A span is an aspect from this probability on. F1 is greatest at half of itself (Lipton et al.
/// 2014), and it is about 0.52.
constexpr double sure_enough = 0.26;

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

  std::vector<Stretch> places;
  std::vector<std::uint32_t> hashes;  ///< of each one's aspect_key
  std::vector<float> vectors;         ///< the mean of each one's pieces, at length 1
};

/// What earlier domains say of a word.
struct Familiarity {
  std::int64_t uses = 0;
  std::int64_t uses_as_aspect = 0;
  std::int64_t domains = 0;
  std::int64_t domains_as_aspect = 0;
};
using Lexicon = std::unordered_map<std::uint32_t, Familiarity>;

/// Features share this many weights, by their hashes.
constexpr std::size_t feature_buckets = 1 << 13;

struct Tagger {
  [[nodiscard]] Chain features_of(const SentenceWords& words) const;

  analytic::Head head;  ///< regresses each word's label on its vector
  Lexicon lexicon;
  std::vector<double> weights;  ///< the CRF's
};

}  // namespace kan::aspects
