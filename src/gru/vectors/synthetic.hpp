#pragma once

#include <memory>

#include "base/vector_file.hpp"
#include "model/learning/corpus.hpp"
#include "tables/task_source.hpp"

/// The demonstration's made-up reviews and vectors, the same on every machine.
///
/// All domains share most sentiment words, and each has a few of its own. A word's vector only
/// hints at its polarity, and one task's training set is too small to settle the rest, so a
/// learner that keeps what earlier tasks taught beats one that starts afresh.
namespace kan {

TaskSources synthetic_tasks();
std::unique_ptr<WordVectors> synthetic_vectors();

/// Random words with the Amazon corpus's lengths and word frequencies, and 300-wide vectors: good
/// only for timing.
Corpus synthetic_timing_corpus(int max_tokens);

}  // namespace kan
