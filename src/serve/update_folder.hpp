#pragma once

#include <optional>
#include <string>

#include "kan/run/model_file.hpp"
#include "kan/run/run_folder.hpp"

namespace kan {

/// MODEL.unfinished: the lock and the checkpoints of the updates that have not ended. It goes when
/// one succeeds, since the others started from a model that is no more.
class UpdateFolder {
 public:
  /// `parent` is the checksum of the model that the update starts from; empty for none.
  UpdateFolder(const Path& model, std::string parent, const RunIdentity& goal);

  /// Whether the update that made `model` was killed before it could tidy up.
  static bool left_behind_by(const Path& path, const StoredModel& model);
  static void remove(const Path& model);

  /// Only the leader locks and writes. Throws InputError if another update holds the lock.
  void lock();
  void save(Checkpoint checkpoint) const { write_checkpoint(checkpoint_, std::move(checkpoint)); }
  [[nodiscard]] std::optional<Checkpoint> load() const;

  /// Keeps the present version and puts `model` in its place.
  void commit(StoredModel model, const WordVectors* vectors) const;

 private:
  void require_same_parent() const;

  Path model_;
  std::string parent_;
  Path checkpoint_;
  std::optional<FileLock> lock_;
};

}  // namespace kan
