#include "gru/shards.hpp"

#include <algorithm>
#include <numeric>

#include "base/balance.hpp"

namespace kan {
namespace {

std::vector<int> own_part(const Documents& documents, std::span<const int> all, int rank,
                          int ranks) {
  std::vector<int> lengths;
  for (const int document : all) lengths.push_back(documents.length(document));
  std::vector<int> part = std::move(balance(lengths, ranks)[rank]);
  for (int& index : part) index = all[index];
  return part;
}

}  // namespace

std::vector<Shard> shard_epoch(const Documents& documents, Key key, int batch_size, int rank,
                               int ranks) {
  const std::vector<int> order = Random(key).permutation(documents.size());
  std::vector<Shard> shards;
  for (std::span<const int> left = order; !left.empty();) {
    const int size = std::min(batch_size, static_cast<int>(left.size()));
    shards.push_back({own_part(documents, left.first(size), rank, ranks), size});
    left = left.subspan(size);
  }
  return shards;
}

std::vector<Shard> shard_evaluation(const Documents& documents, std::size_t most_tokens, int rank,
                                    int ranks) {
  std::vector<int> all(documents.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Shard> shards;
  std::size_t tokens = 0;
  for (const int document : own_part(documents, all, rank, ranks)) {
    tokens += documents.length(document);
    if (shards.empty() || tokens > most_tokens) {
      shards.emplace_back();
      tokens = documents.length(document);
    }
    shards.back().documents.push_back(document);
    ++shards.back().batch_size;
  }
  return shards;
}

}  // namespace kan
