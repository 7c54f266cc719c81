#include "gru/torch/batch.hpp"

#include <ATen/ops/from_blob.h>

namespace kan {
namespace {

/// On a CPU the tensor keeps the vector's own memory.
template <typename Number>
at::Tensor upload(Engine& engine, std::vector<Number> values) {
  const auto owner = std::make_shared<std::vector<Number>>(std::move(values));
  return engine.upload(at::from_blob(
      owner->data(), {std::ssize(*owner)}, [owner](void* /*memory*/) {},
      at::dtype(c10::CppTypeToScalarType<Number>::value)));
}

}  // namespace

PackedBatches::PackedBatches(const Documents& documents, std::vector<Shard> shards,
                             float dropout_rate, Key key)
    : batches_(shards.size()), features_per_token_(documents.features_per_token()) {
  for (std::size_t i = 0; i < shards.size(); ++i) {
    Batch& batch = batches_[i] = {.source = &documents,
                                  .documents = std::move(shards[i].documents),
                                  .offsets = {0},
                                  .dropout_rate = dropout_rate,
                                  .global_size = shards[i].batch_size,
                                  .index = static_cast<int>(i),
                                  .count = static_cast<int>(shards.size())};
    for (const int document : batch.documents) {
      const auto tokens = documents.tokens(document);
      rows_.insert(rows_.end(), tokens.begin(), tokens.end());
      const auto features = documents.features(document);
      features_.insert(features_.end(), features.begin(), features.end());
      labels_.push_back(documents.label(document));
      batch.offsets.push_back(batch.offsets.back() + documents.length(document));
      last_tokens_.push_back(batch.offsets.back() - 1);
      Random random(key.with(document));
      while (dropout_rate > 0 && keys_.size() < rows_.size()) {
        keys_.push_back(static_cast<std::int32_t>(random.bits()));
      }
    }
  }
}

std::vector<Batch> PackedBatches::move_to(Engine& engine) && {
  const auto width = static_cast<std::int64_t>(features_per_token_);
  const at::Tensor rows = upload(engine, std::move(rows_));
  const at::Tensor features = upload(engine, std::move(features_)).view({rows.numel(), width});
  const at::Tensor keys = upload(engine, std::move(keys_));
  const at::Tensor labels = upload(engine, std::move(labels_));
  const at::Tensor last_tokens = upload(engine, std::move(last_tokens_));
  std::int64_t token = 0;
  std::int64_t review = 0;
  for (Batch& batch : batches_) {
    const std::int64_t tokens = batch.offsets.back();
    const std::int64_t reviews = std::ssize(batch.documents);
    batch.engine = &engine;
    batch.rows = rows.narrow(0, token, tokens);
    if (width > 0) batch.features = features.narrow(0, token, tokens);
    if (batch.dropout_rate > 0) batch.dropout_keys = keys.narrow(0, token, tokens);
    batch.labels = labels.narrow(0, review, reviews);
    batch.last_tokens = last_tokens.narrow(0, review, reviews);
    token += tokens;
    review += reviews;
  }
  return std::move(batches_);
}

std::vector<Batch> make_batches(Engine& engine, const Documents& documents,
                                std::vector<Shard> shards, float dropout_rate, Key key) {
  return PackedBatches(documents, std::move(shards), dropout_rate, key).move_to(engine);
}

}  // namespace kan
