#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>
#include "base/state.hpp"
#include "clients/aspects/marker.hpp"
#include "encoder/sentence_encoder.hpp"

namespace kan::aspects {

struct MarkedAspect {
  Stretch place;
  std::optional<int> label;  ///< among `sentiment_classes`, if it is to be learned

  auto operator<=>(const MarkedAspect&) const = default;
};

struct MarkedSentence {
  std::string text;
  std::vector<MarkedAspect> aspects;
};

/// One product's marked sentences, with their words' vectors.
struct EncodedProduct {
  EncodedProduct(const SentenceEncoder& encoder, std::vector<MarkedSentence> marked);

  std::vector<MarkedSentence> sentences;
  std::vector<SentenceWords> words;
  std::int64_t foreign_sentences = 0;
};

/// The tensors of a network, which do not depend on the number of threads. Throws InputError if the
/// products have no word.
State learn_network(std::span<const EncodedProduct* const> products, ThreadPool& pool);

}  // namespace kan::aspects
