#pragma once

#include <map>
#include <set>
#include <string>

#include "kan/data/encoder.hpp"
#include "kan/data/labels.hpp"
#include "kan/data/task.hpp"
#include "kan/data/task_source.hpp"
#include "kan/store/vector_file.hpp"

namespace kan {

struct CorpusOptions {
  Cut cut;
  bool drop_leaked = true;  ///< leave out training rows that are also in dev or test
};

/// Tasks ready to train on, with the vectors that they use.
struct Corpus {
  std::map<std::string, Task> tasks;
  EmbeddingTable table;
  std::string vectors_fingerprint;
  CorpusOptions options;
};

/// Splits, checks and encodes one task. Throws InputError.
Task load_task(const std::string& name, const TaskText& text, Encoder& encoder, bool drop_leaked);

/// A file to score a learned task on, without its three-star reviews, which `file` then lists as
/// skipped. Throws InputError if nothing is left.
Documents load_scoring_file(ReviewFile& file, const Labels& labels, Encoder& encoder);

/// Reads, splits, checks and encodes the named tasks. Throws InputError.
Corpus load_corpus(const TaskSources& sources, const std::set<std::string>& names,
                   const WordVectors& vectors, const CorpusOptions& options);

/// Logs a table of sizes, balance, overlap and lost tokens, with warnings for what is amiss.
void log_audit(const Corpus& corpus);

}  // namespace kan
