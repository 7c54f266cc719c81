#include "model/learning/update_folder.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/stop.hpp"

namespace kan {
namespace {

Path folder_of(const Path& file) { return Path(file).concat(".unfinished"); }

/// The present version, until its successor is in place.
Path outgoing_of(const Path& file) { return folder_of(file) / "outgoing"; }

/// Holds the present version and a task, while a commit that removes that task is under way.
Path removal_of(const Path& file) { return folder_of(file) / "removal"; }

std::string prefix_for(const std::string& parent) { return parent.empty() ? "new-" : parent + "-"; }

std::vector<Path> checkpoints_in(const Path& folder) {
  std::vector<Path> files;
  std::error_code missing;
  for (const Path& file : std::filesystem::directory_iterator(folder, missing)) {
    if (file.extension() == ".h5") files.push_back(file);
  }
  return files;
}

/// Finishes a commit that has replaced the file, and undoes one that has not. Either way the
/// version before is touched only now, so a failure or a kill cannot lose it. Returns the task of a
/// removal that it finished.
std::optional<std::string> settle_commit(const Path& file,
                                         const UpdateFolder::VersionOf& version_of) {
  std::optional<std::string> removed;
  if (const Path outgoing = outgoing_of(file); exists(outgoing)) {
    if (!exists(file) ||
        (!equivalent(outgoing, file) && version_of(outgoing) != version_of(file))) {
      make_private(outgoing);
      std::filesystem::rename(outgoing, previous_version_of(file));
    }
    std::filesystem::remove(outgoing);
  }
  if (!exists(removal_of(file))) return removed;
  const std::string note = read_file(removal_of(file));
  const std::size_t space = note.find(' ');
  if (exists(file) && note.substr(0, space) != version_of(file)) {
    std::filesystem::remove(previous_version_of(file));
    for (const Path& checkpoint : checkpoints_in(folder_of(file)))
      std::filesystem::remove(checkpoint);
    removed = note.substr(space + 1);
  }
  std::filesystem::remove(removal_of(file));
  return removed;
}

/// A checkpoint is named by its goal, which an earlier release spelled with other settings.
void migrate_checkpoint_name(const Path& named, const std::string& parent,
                             const RunIdentity& goal) {
  for (const Path& old : checkpoints_in(named.parent_path())) {
    if (!old.filename().string().starts_with(prefix_for(parent))) continue;
    try {
      if (to_json_text(read_checkpoint(old).result.identity) == to_json_text(goal))
        std::filesystem::rename(old, named);
    } catch (const InputError& error) {
      log::detail("passing over another update's checkpoint: {}", error.what());
    }
  }
}

}  // namespace

UpdateFolder::UpdateFolder(const Path& file, VersionOf version_of, std::string parent,
                           RunIdentity goal)
    : file_(file),
      version_of_(std::move(version_of)),
      parent_(std::move(parent)),
      goal_(std::move(goal)) {
  goal_.vectors_place.clear();
  checkpoint_ =
      folder_of(file) / (prefix_for(parent_) + Hasher().add(to_json_text(goal_)).hex() + ".h5");
}

bool UpdateFolder::has_checkpoint_from(const Path& file, const std::string& parent) {
  std::error_code missing;
  return std::ranges::any_of(
      std::filesystem::directory_iterator(folder_of(file), missing),
      [&](const Path& one) { return one.filename().string().starts_with(prefix_for(parent)); });
}

void UpdateFolder::remove(const Path& file) {
  // A network file system keeps the open lock file for a while, and the model is safe either way.
  std::error_code ignored;
  remove_all(folder_of(file), ignored);
}

void UpdateFolder::lock() {
  // The ranks of a job that has just been killed take a moment to go.
  constexpr double patience_seconds = 4;
  using std::filesystem::perms;
  // The rename would succeed, and so would any write of root's.
  if (exists(file_) && (status(file_).permissions() & (perms::owner_write | perms::group_write |
                                                       perms::others_write)) == perms::none)
    throw InputError("{} is read-only; make it writable with chmod u+w, or work on a copy",
                     show(file_));
  make_private_folder(folder_of(file_));
  bool held = false;
  try {
    held = lock_.emplace(folder_of(file_) / "lock").acquire(patience_seconds);
  } catch (const std::exception&) {
    // A holder that succeeds while we wait takes the folder away.
    if (exists(folder_of(file_))) throw;
  }
  require_same_parent();
  if (!held) throw InputError("another job is adding to {}; wait for it to end", show(file_));
  remove_temporaries(folder_of(file_));
  remove_temporaries_of(file_);
  remove_temporaries_of(previous_version_of(file_));
  removed_task_ = settle_commit(file_, version_of_);
  if (!exists(checkpoint_)) migrate_checkpoint_name(checkpoint_, parent_, goal_);
}

void UpdateFolder::save(State learner) const {
  require_lock();
  write_checkpoint(checkpoint_, {.result = {goal_}, .learner = std::move(learner)});
}

State UpdateFolder::load() const {
  if (!exists(checkpoint_)) return {};
  try {
    return read_checkpoint(checkpoint_).learner;
  } catch (const DamagedFile& damage) {
    throw InputError("{}. Delete it to train from the start", damage.what());
  }
}

void UpdateFolder::commit(const std::function<void()>& write) const {
  require_same_parent();
  require_lock();
  if (!parent_.empty()) {
    // Not a rename: there must be no moment without a model. Some file systems have no links.
    std::error_code unlinkable;
    create_hard_link(file_, outgoing_of(file_), unlinkable);
    if (unlinkable) keep_copy(file_, outgoing_of(file_));
  }
  write_or_undo(write);
}

void UpdateFolder::commit_leaving_no_past(const std::function<void()>& write,
                                          const std::string& task) const {
  require_same_parent();
  require_lock();
  write_or_undo([&] {
    write_file(removal_of(file_), parent_ + " " + task);
    write();
  });
}

void UpdateFolder::write_or_undo(const std::function<void()>& write) const {
  try {
    write();
  } catch (const std::exception&) {
    settle_commit(file_, version_of_);
    throw;
  }
  conclude(file_, version_of_);
}

void UpdateFolder::conclude(const Path& file, const VersionOf& version_of) {
  settle_commit(file, version_of);
  remove(file);
}

void UpdateFolder::abandon() const {
  std::filesystem::remove(checkpoint_);
  if (checkpoints_in(folder_of(file_)).empty()) remove(file_);
}

bool UpdateFolder::drop_checkpoints_of(const std::string& task) const {
  bool found = false;
  for (const Path& file : checkpoints_in(folder_of(file_))) {
    const std::vector<TaskRecord> tasks = read_checkpoint(file).result.identity.tasks;
    if (!tasks.empty() && tasks.back().name == task) found |= std::filesystem::remove(file);
  }
  return found;
}

void UpdateFolder::require_lock() const {
  if (lock_ && lock_->held()) return;
  throw InputError("another job has taken over {}; run the same command again", show(file_));
}

void UpdateFolder::require_same_parent() const {
  if ((exists(file_) ? version_of_(file_) : "") == parent_) return;
  throw InputError("{} has changed since this job read it; run the same command again",
                   show(file_));
}

void update_state_file(const Path& path, FileFormat format, const std::function<State()>& make) {
  const auto version_of = [format](const Path& file) {
    return load_state(file, format).checksum();
  };
  UpdateFolder folder(path, version_of, exists(path) ? version_of(path) : "", {});
  folder.lock();
  const State state = make();
  folder.commit([&] { save_state(path, format, state); });
}

void UpdateSupervisor::resume() {
  State saved;
  together(world_, [&] {
    saved = folder_.load();
    if (!saved.empty()) learner_.load(saved);
  });
  require_agreement(world_, saved.checksum(), "checkpoints");
  if (!saved.empty() && world_.leads()) log::info("resuming from the last checkpoint");
  world_.set_deadline(deadline_);
}

Requests UpdateSupervisor::poll(const Position& /*position*/) {
  return {stop_requested(), world_.leads() && checkpointer_.due()};
}

void UpdateSupervisor::record(const EpochRecord& epoch) {
  if (!world_.leads()) return;
  log::info("{} epoch {}: loss {:.4f}, dev accuracy {:.4f}{}", epoch.phase, epoch.epoch, epoch.loss,
            epoch.dev_accuracy, epoch.best ? " (best)" : "");
}

void UpdateSupervisor::checkpoint() {
  // Every rank, since saving is also where a model is checked for NaN.
  State state = learner_.save();
  if (!world_.leads()) return;
  checkpointer_.start(
      [this, saved = std::move(state)]() mutable { folder_.save(std::move(saved)); });
}

void UpdateSupervisor::last_checkpoint() {
  checkpoint();
  checkpointer_.wait();
}

}  // namespace kan
