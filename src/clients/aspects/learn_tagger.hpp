#pragma once

#include "clients/aspects/tagger.hpp"
#include "clients/statistics.hpp"
#include "encoder/sentence_encoder.hpp"

namespace kan::aspects {

struct MarkedSentence {
  std::string text;
  std::vector<Stretch> aspects;
};

/// One product's marked sentences, as a tagger learns from them.
struct TaggedDomain {
  TaggedDomain(const SentenceEncoder& encoder, std::span<const MarkedSentence> marked);

  std::vector<SentenceWords> sentences;
  std::vector<Labelling> labels;
  analytic::Sums sums;
  Lexicon lexicon;
};

/// It needs two domains or more, since the CRF learns how far to trust the head on a domain that
/// the head has not seen.
Tagger learn_tagger(std::span<const TaggedDomain* const> domains);

}  // namespace kan::aspects
