#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "model/learning/task.hpp"
#include "model/options.hpp"
#include "tables/labels.hpp"
#include "tables/task_source.hpp"
#include "text/encoded_text.hpp"

namespace kan {

struct CorpusOptions {
  TextOptions text;
  bool drop_leaked = true;    ///< leave out training rows that are also in dev or test
  bool drop_repeats = false;  ///< count identical training rows once
};

using Tokenise = std::function<EncodedText(const Review& review)>;
class Pretrained;

Documents documents_of(const LabelledTexts& reviews, const Tokenise& tokenise);

/// Tasks ready to train on, with the vectors that they use.
struct Corpus {
  std::map<std::string, Task> tasks;
  EmbeddingTable table;
  std::shared_ptr<const Pretrained> pretrained;  ///< if it tokenised them, in place of a table
  std::string vectors_fingerprint;
  CorpusOptions options;
};

/// Splits, checks and encodes one task. With `learned`, these are more rows for a task with those
/// labels, and may be of one class. Throws InputError.
Task load_task(const std::string& name, const TaskText& text, const Tokenise& tokenise,
               const CorpusOptions& options, const Labels* learned = nullptr);

/// The train and dev splits of all of `tasks` as one task, whose classes are theirs end to end.
Task pool_tasks(std::span<const Task* const> tasks);

/// Logs a table of sizes, balance, overlap and lost tokens, with warnings for what is amiss.
void log_audit(const Corpus& corpus);

}  // namespace kan
