#pragma once

#include "gru/vectors/word_encoder.hpp"
#include "model/learning/corpus.hpp"

namespace kan {

/// It throws InputError for a review that has an aspect. `encoder` must outlive it.
Tokenise tokeniser_for(WordEncoder& encoder);

/// Reads, splits, checks and encodes the named tasks. Throws InputError.
Corpus load_corpus(const TaskSources& sources, const std::set<std::string>& names,
                   const WordVectors& vectors, const CorpusOptions& options);

}  // namespace kan
