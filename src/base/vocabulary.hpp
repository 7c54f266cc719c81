#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.hpp"

namespace kan {

constexpr std::string_view vectors_kind = "vectors";
constexpr int vectors_version = 1;
/// Where a model holds its own vectors, laid out like the root of a vector file.
constexpr const char* vectors_group = "vectors";

/// The words of a vector file. Binary search over a stored order needs no table to be built, so
/// two million words open at once and take 55 MB.
struct Vocabulary {
  std::string letters;                     ///< every word, end to end
  std::vector<std::int64_t> starts = {0};  ///< where each row's word starts, and the last one ends
  std::vector<std::int32_t> sorted_rows;   ///< by the word's bytes, then by row

  /// Of each row's values. HDF5's own checksums miss a damaged chunk index, which reads as zeros.
  std::vector<std::uint32_t> row_checksums;

  static std::uint32_t row_checksum(std::span<const float> values) {
    return static_cast<std::uint32_t>(Hasher().add_values(values).value());
  }

  [[nodiscard]] std::size_t size() const { return starts.size() - 1; }

  [[nodiscard]] std::string_view word(std::int32_t row) const {
    return std::string_view(letters).substr(starts[row], starts[row + 1] - starts[row]);
  }

  [[nodiscard]] std::string checksum() const {
    return Hasher()
        .add(letters)
        .add_values(starts)
        .add_values(sorted_rows)
        .add_values(row_checksums)
        .hex();
  }
};

}  // namespace kan
