#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kan/core/files.hpp"
#include "kan/core/state.hpp"
#include "kan/store/vector_file.hpp"

namespace kan {

/// What a file holds, and the newest version of its layout (docs/formats.md).
struct FileFormat {
  std::string_view kind;
  int version;
};

/// The file is truncated, altered or malformed, so an older copy may stand in for it.
class DamagedFile : public InputError {
 public:
  DamagedFile(const Path& path, std::string_view cause)
      : InputError("{} is damaged: {}", show(path), cause) {}
};

/// Writes atomically and durably. The file that it replaces moves to `backup`, if given.
void save_state(const Path& path, FileFormat format, const State& state,
                const std::optional<Path>& backup = std::nullopt);

/// Like `save_state`, with a copy of every vector whose word a token can be.
void save_state_and_vectors(const Path& path, FileFormat format, const State& state,
                            const WordVectors& vectors);

/// The vectors that `save_state_and_vectors` stored, or null if the file has none.
std::unique_ptr<WordVectors> open_stored_vectors(const Path& path, FileFormat format);

/// The kind that an HDF5 file says it is; empty if it is not one of ours. Throws DamagedFile.
std::string kind_of_file(const Path& path);

/// Reads a file that may come from anywhere: it follows no link out of the file, allocates no
/// more than the file holds, and verifies the checksum. Throws DamagedFile or InputError.
State load_state(const Path& path, FileFormat format);

}  // namespace kan
