#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kan {

using Path = std::filesystem::path;

/// A path as messages show it.
std::string show(const Path& path);

/// Throws InputError unless `path` is something that can be opened and read.
void require_readable(const Path& path);

/// The whole of a small file. Throws InputError if it cannot be read or exceeds 256 MiB.
std::string read_file(const Path& path);

/// Creates a folder and its parents. Throws InputError.
void make_folder(const Path& path);

/// Where converted vectors are kept: $KAN_CACHE, or kan_dist in the user's cache.
Path cache_folder();

/// Who may read a file that is being written.
enum class Readers : std::uint8_t {
  usual,  ///< those of the file that it replaces, or else those whom the umask allows
  /// Only its owner, from the first byte. If the file that it replaces was opened to a group and
  /// closed to others, which no default does, that group keeps its rights.
  owner,
};

/// A file that takes the place of `target` only when whole and on disk. Until `commit` it is a
/// temporary beside the target, and is removed if abandoned.
class PendingFile {
 public:
  /// `on_commit` leaves nothing behind if the process is killed, where the file system allows, but
  /// can only be written with `write`.
  enum class Naming : std::uint8_t { at_once, on_commit };

  explicit PendingFile(Path target, Readers readers = Readers::usual,
                       Naming naming = Naming::at_once);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  [[nodiscard]] const Path& temporary() const { return temporary_; }
  void write(std::string_view bytes);

  /// Syncs and renames. The file that it replaces moves to `backup`, if given.
  void commit(const std::optional<Path>& backup = std::nullopt);

  /// Renames without syncing: atomic for readers, but a power cut may lose it.
  void publish();

 private:
  void keep_readers_of_target() const;

  Path target_;
  Path temporary_;
  Readers readers_;
  int descriptor_ = -1;
  bool has_name_ = true;
};

/// Closes a file that everyone may read to all but its owner.
void make_private(const Path& file);

/// Like `make_folder`, but a new folder is its owner's alone.
void make_private_folder(const Path& path);

/// Throws InputError if the name's extension promises another format than HDF5.
void require_hdf5_name(const Path& path);

/// Replaces a file atomically and durably.
void write_file(const Path& path, std::string_view bytes);

/// Where the version before a file's present one is kept.
inline Path previous_version_of(const Path& file) {
  return Path(file).replace_extension(".previous" + file.extension().string());
}

/// Makes `copy` hold what `original` does, atomically and durably, leaving `original` in place.
/// Only the owner may read it.
void keep_copy(const Path& original, const Path& copy);

void append_to_file(const Path& path, std::string_view bytes);

/// Removes what killed writers left in `folder`. The caller must be its only writer.
void remove_temporaries(const Path& folder);
/// The same for the temporaries of one file.
void remove_temporaries_of(const Path& file);

/// Creates an empty file; false if it exists. Atomic on NFS too.
bool create_exclusively(const Path& path);

/// Writes results to standard output. Throws if they could not be written.
void print(std::string_view text);

}  // namespace kan
