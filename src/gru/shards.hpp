#pragma once

#include <cstddef>
#include <vector>

#include "base/random.hpp"
#include "model/learning/task.hpp"

namespace kan {

/// One rank's part of a batch. It may be empty.
struct Shard {
  std::vector<int> documents;
  int batch_size = 0;  ///< over all ranks
};

/// This rank's part of each batch of an epoch. The batches depend on `key` alone; the ranks only
/// divide each one, by tokens.
std::vector<Shard> shard_epoch(const Documents& documents, Key key, int batch_size, int rank,
                               int ranks);

/// This rank's part of an evaluation, in batches of similar lengths and at most `most_tokens`
/// (or one document).
std::vector<Shard> shard_evaluation(const Documents& documents, std::size_t most_tokens, int rank,
                                    int ranks);

}  // namespace kan
