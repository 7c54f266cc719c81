#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "gru/shards.hpp"
#include "gru/torch/engine.hpp"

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

/// Shards laid end to end on the host, which any thread may do. A token's dropout depends only on
/// `key`, its review and its position, so not on which rank has it.
class PackedBatches {
 public:
  PackedBatches(const Documents& documents, std::vector<Shard> shards, float dropout_rate, Key key);

  /// Moves them to the engine's device in one piece.
  std::vector<Batch> move_to(Engine& engine) &&;

 private:
  std::vector<Batch> batches_;
  std::size_t features_per_token_;
  std::vector<std::int32_t> rows_, keys_;
  std::vector<float> features_;
  std::vector<std::int64_t> labels_, last_tokens_;
};

/// Packs the shards and moves them at once.
std::vector<Batch> make_batches(Engine& engine, const Documents& documents,
                                std::vector<Shard> shards, float dropout_rate = 0, Key key = Key());

}  // namespace kan
