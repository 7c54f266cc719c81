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

/// A file that takes the place of `target` only when whole and on disk. Until `commit` it is a
/// temporary beside the target, with the target's permissions, and is removed if abandoned.
class PendingFile {
 public:
  /// `on_commit` leaves nothing behind if the process is killed, where the file system allows, but
  /// can only be written with `write`.
  enum class Naming : std::uint8_t { at_once, on_commit };

  explicit PendingFile(Path target, Naming naming = Naming::at_once);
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
  Path target_;
  Path temporary_;
  int descriptor_ = -1;
  bool has_name_ = true;
};

/// Takes from `derived`, a file or a folder, whatever rights of others `original` withholds.
void make_as_private_as(const Path& original, const Path& derived);

/// Replaces a file atomically and durably.
void write_file(const Path& path, std::string_view bytes);

/// Where the version before a file's present one is kept.
inline Path previous_version_of(const Path& file) {
  return Path(file).replace_extension(".previous" + file.extension().string());
}

/// Makes `copy` hold what `original` does, atomically and durably, leaving `original` in place.
void keep_copy(const Path& original, const Path& copy);

void append_to_file(const Path& path, std::string_view bytes);

/// Removes what killed writers left in `folder`. The caller must be its only writer.
void remove_temporaries(const Path& folder);
/// The same for the temporaries of one file.
void remove_temporaries_of(const Path& file);

/// Creates an empty file; false if it exists. Atomic on NFS too.
bool create_exclusively(const Path& path);

}  // namespace kan
