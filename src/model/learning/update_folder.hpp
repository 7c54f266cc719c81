#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/locks.hpp"
#include "comm/comm.hpp"
#include "model/learning/checkpoint.hpp"
#include "model/learning/checkpointer.hpp"
#include "model/options.hpp"

namespace kan {

/// FILE.unfinished: the lock and the checkpoints of a file's updates that have not ended. It goes
/// when one succeeds, since the others started from a version that is no more.
class UpdateFolder {
 public:
  using VersionOf = std::function<std::string(const Path& file)>;

  /// `parent` is the version that the update starts from; empty for a new file.
  UpdateFolder(const Path& file, VersionOf version_of, std::string parent, RunIdentity goal);

  static bool has_checkpoint_from(const Path& file, const std::string& parent);
  /// What is left of either commit once the file has been replaced.
  static void conclude(const Path& file, const VersionOf& version_of);

  /// Only the leader locks and writes. Throws InputError if another update holds the lock. It
  /// finishes the commit of a job that was killed after it had replaced the file.
  void lock();
  void save(State learner) const;
  /// Empty if there is no checkpoint.
  [[nodiscard]] State load() const;

  /// Removes this update's checkpoint, and the folder unless it holds another's.
  void abandon() const;

  /// Removes the checkpoints of a task's updates, and says whether there were any.
  [[nodiscard]] bool drop_checkpoints_of(const std::string& task) const;

  /// Keeps the present version, and has `write` replace it. If that fails, neither file changes.
  void commit(const std::function<void()>& write) const;
  /// The same, to be rid of a task's statistics: it then removes every earlier version.
  void commit_leaving_no_past(const std::function<void()>& write, const std::string& task) const;
  /// Whether `lock` finished such a commit.
  [[nodiscard]] bool has_finished_removing(const std::string& task) const {
    return removed_task_ == task;
  }

 private:
  static void remove(const Path& file);
  void write_or_undo(const std::function<void()>& write) const;
  void require_lock() const;
  void require_same_parent() const;

  Path file_;
  VersionOf version_of_;
  std::string parent_;
  RunIdentity goal_;
  Path checkpoint_;
  std::optional<Lease> lock_;
  std::optional<std::string> removed_task_;
};

/// Replaces or creates a file with what `make` returns, under its lock and keeping the version
/// before. Throws InputError rather than replace another kind of file.
void update_state_file(const Path& path, FileFormat format, const std::function<State()>& make);

/// Watches over a learner that all ranks train, with its checkpoints in an UpdateFolder.
class UpdateSupervisor final : public Supervisor {
 public:
  UpdateSupervisor(Learner& learner, const UpdateFolder& folder, const JobOptions& job, Comm& world)
      : learner_(learner),
        folder_(folder),
        deadline_(job.deadline_seconds),
        world_(world),
        checkpointer_(job.checkpoint_seconds) {}

  /// Loads the checkpoint, if there is one, and starts the deadline. Collective.
  void resume();

  Requests poll(const Position& position) override;
  void record(const EpochRecord& epoch) override;
  void checkpoint() override;
  void last_checkpoint() override;
  /// An update may yet be refused, and is then accepted without training again.
  void training_ended() override { last_checkpoint(); }

 private:
  Learner& learner_;
  const UpdateFolder& folder_;
  double deadline_;
  Comm& world_;
  Checkpointer checkpointer_;
};

}  // namespace kan
