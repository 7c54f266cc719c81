#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/files.hpp"

namespace kan {

/// Frozen word vectors. Their words are the whole vocabulary: none ever comes from a review.
class WordVectors {
 public:
  static constexpr int widest = 16384;

  virtual ~WordVectors() = default;

  [[nodiscard]] virtual int width() const = 0;
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// A hash of the words and values, the same whatever file they came from.
  [[nodiscard]] virtual std::string fingerprint() const = 0;
  /// The word's row; the first, if it has several.
  [[nodiscard]] virtual std::optional<std::int32_t> find(std::string_view word) const = 0;
  [[nodiscard]] virtual std::string_view word(std::int32_t row) const = 0;
  /// Reads just these rows into `out`, [rows][width].
  virtual void read(std::span<const std::int32_t> rows, std::span<float> out) const = 0;
};

/// Whether the file starts with HDF5's signature.
bool is_hdf5_file(const Path& path);

/// Whether the file says that it holds vectors that this release can read.
bool is_vector_file(const Path& path);

/// Opens a file that VectorWriter made. It holds the words in memory, and leaves the values on
/// disk.
std::unique_ptr<WordVectors> open_vector_file(const Path& path);

/// Streams vectors into HDF5, holding only the words in memory. `path` appears on `commit`.
class VectorWriter {
 public:
  VectorWriter(const Path& path, int width);
  /// Adds the vectors to the HDF5 file whose bytes are `host`, as a group that keeps `fingerprint`.
  VectorWriter(const Path& path, int width, std::string_view host, std::string fingerprint,
               Readers readers);
  ~VectorWriter();

  void add(std::string_view word, std::span<const float> values);

  /// Returns the number of words that repeat an earlier one.
  std::size_t commit();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kan
