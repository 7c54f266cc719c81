#pragma once

#include <shared_mutex>
#include <unordered_map>
#include <vector>

#include "base/vector_file.hpp"

namespace kan {

/// Keeps the vectors that were read first, which are the frequent words', up to 64 MiB. Threads
/// read those side by side, whereas HDF5 serves one at a time.
class RowCache {
 public:
  explicit RowCache(const WordVectors& vectors) : vectors_(vectors) {}

  /// As WordVectors::read.
  void read(std::span<const std::int32_t> rows, std::span<float> out);

 private:
  const WordVectors& vectors_;
  std::shared_mutex mutex_;
  std::unordered_map<std::int32_t, std::vector<float>> kept_;
};

}  // namespace kan
