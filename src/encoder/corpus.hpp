#pragma once

#include "encoder/pretrained.hpp"
#include "model/learning/corpus.hpp"

namespace kan {

/// `pretrained` must outlive it.
Tokenise tokeniser_for(const Pretrained& pretrained, bool of_aspects,
                       TextHandling handling = TextHandling::spelled_out);

/// A corpus with no tasks yet, and how an encoder's are to be loaded.
Corpus corpus_for(std::shared_ptr<const Pretrained> pretrained, bool drop_leaked);

}  // namespace kan
