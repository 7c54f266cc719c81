#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "base/state.hpp"
#include "base/vector_file.hpp"

namespace kan {

/// What a file holds, and the newest version of its layout (docs/development/formats.md).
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

/// Runs `work` on what was read from `path`, whose fault any `Cause` that it throws is.
template <typename Cause = InputError, typename Work>
auto blaming(const Path& path, const Work& work, std::string_view remedy = "") {
  try {
    return work();
  } catch (const Cause& cause) {
    throw DamagedFile(path,
                      fmt::format("{}{}{}", cause.what(), remedy.empty() ? "" : ". ", remedy));
  }
}

/// Writes atomically and durably, for the owner alone. The file that it replaces moves to `backup`,
/// if given.
void save_state(const Path& path, FileFormat format, const State& state,
                const std::optional<Path>& backup = std::nullopt);

/// Like `save_state`, with a group that has its own checksum and no limit of size. `load_state`
/// passes over it.
void save_state_and_sums(const Path& path, FileFormat format, const State& state, const State& sums,
                         Readers readers);

/// Like `save_state`, with a copy of every vector whose word a token can be.
void save_state_and_vectors(const Path& path, FileFormat format, const State& state,
                            const WordVectors& vectors, Readers readers);

/// The vectors that `save_state_and_vectors` stored, or null if the file has none.
std::unique_ptr<WordVectors> open_stored_vectors(const Path& path, FileFormat format);

/// The kind that an HDF5 file says it is; empty if it is not one of ours. Throws DamagedFile.
std::string kind_of_file(const Path& path);

/// Reads a file that may come from anywhere: it follows no link out of the file, allocates no
/// more than the file holds, and verifies the checksum. Throws DamagedFile or InputError.
State load_state(const Path& path, FileFormat format, State* sums = nullptr);

/// What `interpret` makes of a file's contents. Its InputError means that the file is damaged.
template <typename Interpret>
auto read_state_file(const Path& path, FileFormat format, const Interpret& interpret) {
  State state = load_state(path, format);
  return blaming(path, [&] { return interpret(state); });
}

}  // namespace kan
