#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/state.hpp"

namespace kan {

/// A few numbers for each hash bucket that is in use. A bit for each bucket says which are, so a
/// row is found at once, and the table is small until it fills.
class BucketTable {
 public:
  static constexpr int bits = 22;

  explicit BucketTable(int width);
  /// Takes its entries out of `state`. Throws InputError if they do not fit.
  BucketTable(State& state, int width);
  [[nodiscard]] State save() const;

  /// Gives a row of zeros to each of `buckets` that has none. They must be in order.
  void include(std::span<const std::uint32_t> buckets);

  /// Empty for a bucket that is not in use.
  [[nodiscard]] std::span<const float> find(std::uint32_t bucket) const;
  /// The bucket must be in use.
  std::span<float> row(std::uint32_t bucket) {
    return {&values_[index_of(bucket) * width_], width_};
  }

  [[nodiscard]] bool has(std::uint32_t bucket) const {
    return (used_[bucket / 64] >> bucket % 64 & 1) != 0;
  }
  /// Its place among the buckets in use.
  [[nodiscard]] std::size_t index_of(std::uint32_t bucket) const;
  [[nodiscard]] std::size_t rows() const { return used_before_.back(); }

 private:
  void count();

  std::size_t width_;
  std::vector<std::uint64_t> used_;
  std::vector<std::uint32_t> used_before_;  ///< each word of `used_`, and its end
  std::vector<float> values_;
};

}  // namespace kan
