#pragma once

#include <cstddef>
#include <memory>

#include "base/files.hpp"
#include "base/vector_file.hpp"

namespace kan {

struct Conversion {
  std::size_t words = 0;
  std::size_t repeated = 0;  ///< words that occur again; the first vector is the one used
  int width = 0;
};

/// Streams a GloVe, word2vec or fastText text file into HDF5. Nothing is left behind on failure.
Conversion convert_vectors(const Path& text, const Path& output);

/// Opens an HDF5 vector file, or a text file through a conversion that is kept in the cache.
/// Any number of processes may call this at once; one converts.
std::unique_ptr<WordVectors> open_vectors(const Path& path);

}  // namespace kan
