#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "data/shards.hpp"
#include "train/torch/engine.hpp"

namespace kan {

/// One rank's shard of a batch, on the engine's device.
struct Batch {
  Engine* engine = nullptr;
  const Documents* source = nullptr;
  std::vector<int> documents;         ///< its reviews' numbers there
  std::vector<std::int32_t> offsets;  ///< on the host
  at::Tensor rows;                    ///< each token's row of the word vectors
  at::Tensor features;      ///< see Documents::features; undefined if the reviews have none
  at::Tensor dropout_keys;  ///< undefined without dropout
  float dropout_rate = 0;
  at::Tensor labels;
  at::Tensor last_tokens;  ///< where in `rows` each review ends
  int global_size = 0;     ///< reviews over all ranks
  int index = 0;           ///< in the epoch, from 0
  int count = 1;           ///< batches in the epoch

  [[nodiscard]] bool empty() const { return offsets.size() == 1; }
};

/// Moves the shards to the device in one piece. A token's dropout depends only on `key`, its
/// review and its position, so not on which rank has it.
std::vector<Batch> make_batches(Engine& engine, const Documents& documents,
                                const std::vector<Shard>& shards, float dropout_rate = 0,
                                Key key = Key());

}  // namespace kan
