#include "serve/update_folder.hpp"

#include <algorithm>

#include "kan/core/hash.hpp"

namespace kan {
namespace {

Path folder_of(const Path& model) { return Path(model).concat(".unfinished"); }

std::string prefix_for(const std::string& parent) { return parent.empty() ? "new-" : parent + "-"; }

std::string hash_of(RunIdentity goal) {
  goal.vectors_place.clear();
  return Hasher().add(to_json_text(goal)).hex();
}

}  // namespace

UpdateFolder::UpdateFolder(const Path& model, std::string parent, const RunIdentity& goal)
    : model_(model),
      parent_(std::move(parent)),
      checkpoint_(folder_of(model) / (prefix_for(parent_) + hash_of(goal) + ".h5")) {}

bool UpdateFolder::left_behind_by(const Path& path, const StoredModel& model) {
  const Lesson& last = model.lineage.lessons.back();
  std::error_code missing;
  return !last.date.empty() &&
         std::ranges::any_of(std::filesystem::directory_iterator(folder_of(path), missing),
                             [&](const Path& file) {
                               return file.filename().string().starts_with(prefix_for(last.parent));
                             });
}

void UpdateFolder::remove(const Path& model) {
  // A network file system keeps the open lock file for a while, and the model is safe either way.
  std::error_code ignored;
  remove_all(folder_of(model), ignored);
}

void UpdateFolder::lock() {
  // The ranks of a job that has just been killed take a moment to go.
  constexpr double patience_seconds = 4;
  make_folder(folder_of(model_));
  const auto outcome = lock_.emplace(folder_of(model_) / "lock").acquire(patience_seconds);
  if (outcome == FileLock::Outcome::busy) {
    throw InputError("another job is adding to {}; wait for it to end", show(model_));
  }
  require_same_parent();
  if (outcome != FileLock::Outcome::held) return;
  remove_temporaries(folder_of(model_));
  remove_temporaries_of(model_);
  remove_temporaries_of(previous_version_of(model_));
}

std::optional<Checkpoint> UpdateFolder::load() const {
  if (!exists(checkpoint_)) return std::nullopt;
  try {
    return read_checkpoint(checkpoint_);
  } catch (const DamagedFile& damage) {
    throw InputError("{}. Delete it to learn the task from its start", damage.what());
  }
}

void UpdateFolder::commit(StoredModel model, const WordVectors* vectors) const {
  require_same_parent();
  // A copy, not a rename: there must be no moment without a model.
  if (!parent_.empty()) keep_copy(model_, previous_version_of(model_));
  save_model(model_, std::move(model), vectors);
  remove(model_);
}

void UpdateFolder::require_same_parent() const {
  if ((exists(model_) ? load_model(model_).checksum() : "") == parent_) return;
  throw InputError("{} has changed since this job read it; run the same command again",
                   show(model_));
}

}  // namespace kan
