#include "train/torch/batch.hpp"

#include <ATen/ops/from_blob.h>

namespace kan {
namespace {

template <typename Number>
at::Tensor upload(Engine& engine, std::vector<Number>& values) {
  const auto type = c10::CppTypeToScalarType<Number>::value;
  return engine.upload(at::from_blob(values.data(), {std::ssize(values)}, type).clone());
}

}  // namespace

std::vector<Batch> make_batches(Engine& engine, const Documents& documents,
                                const std::vector<Shard>& shards, float dropout_rate, Key key) {
  std::vector<Batch> batches(shards.size());
  std::vector<std::int32_t> rows;
  std::vector<float> features;
  std::vector<std::int32_t> keys;
  std::vector<std::int64_t> labels;
  std::vector<std::int64_t> last_tokens;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    std::vector<std::int32_t>& offsets = batches[i].offsets = {0};
    for (const int document : shards[i].documents) {
      const auto tokens = documents.tokens(document);
      rows.insert(rows.end(), tokens.begin(), tokens.end());
      const auto own_features = documents.features(document);
      features.insert(features.end(), own_features.begin(), own_features.end());
      labels.push_back(documents.label(document));
      offsets.push_back(offsets.back() + documents.length(document));
      last_tokens.push_back(offsets.back() - 1);
      Random random(key.with(document));
      while (dropout_rate > 0 && keys.size() < rows.size()) {
        keys.push_back(static_cast<std::int32_t>(random.bits()));
      }
    }
  }

  const at::Tensor all_rows = upload(engine, rows);
  const auto width = static_cast<std::int64_t>(documents.features_per_token());
  const at::Tensor all_features = upload(engine, features).view({std::ssize(rows), width});
  const at::Tensor all_keys = upload(engine, keys);
  const at::Tensor all_labels = upload(engine, labels);
  const at::Tensor all_last_tokens = upload(engine, last_tokens);
  std::int64_t token = 0;
  std::int64_t review = 0;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    Batch& batch = batches[i];
    batch.engine = &engine;
    batch.source = &documents;
    batch.documents = shards[i].documents;
    batch.rows = all_rows.narrow(0, token, batch.offsets.back());
    if (width > 0) batch.features = all_features.narrow(0, token, batch.offsets.back());
    if (dropout_rate > 0) batch.dropout_keys = all_keys.narrow(0, token, batch.offsets.back());
    batch.dropout_rate = dropout_rate;
    batch.labels = all_labels.narrow(0, review, std::ssize(shards[i].documents));
    batch.last_tokens = all_last_tokens.narrow(0, review, batch.labels.size(0));
    batch.global_size = shards[i].batch_size;
    batch.index = static_cast<int>(i);
    batch.count = static_cast<int>(shards.size());
    token += batch.offsets.back();
    review += std::ssize(shards[i].documents);
  }
  return batches;
}

}  // namespace kan
