#pragma once

#include <map>
#include <set>
#include <string>

#include "kan/data/task.hpp"
#include "kan/data/task_source.hpp"
#include "kan/store/vector_file.hpp"

namespace kan {

struct CorpusOptions {
  int max_tokens = 240;
  bool drop_leaked = true;  ///< leave out training rows that are also in dev or test
};

/// Tasks ready to train on, with the vectors that they use.
struct Corpus {
  std::map<std::string, Task> tasks;
  EmbeddingTable table;
  std::string vectors_fingerprint;
  CorpusOptions options;
};

/// Reads, splits, checks and encodes the named tasks. Throws InputError.
Corpus load_corpus(const TaskSources& sources, const std::set<std::string>& names,
                   const WordVectors& vectors, const CorpusOptions& options);

/// Logs a table of sizes, balance, overlap and lost tokens, with warnings for what is amiss.
void log_audit(const Corpus& corpus);

}  // namespace kan
