#pragma once

#include "comm/comm.hpp"
#include "model/family.hpp"
#include "model/learning/task.hpp"
#include "tables/labels.hpp"
#include "tables/task_source.hpp"

namespace kan {

/// Throws InputError for a name that could not be typed or shown.
void require_task_name(const std::string& name);

/// The file that an update of `model` changes: links are followed, so that it keeps them. Throws
/// InputError for the ready model.
Path file_to_update(const Path& model);

/// Tells one version of a model file from another.
std::string version_of(const Path& model);

/// The model and settings that an update starts from, and what updates of every method do alike.
/// All throw InputError.
struct UpdateStart {
  [[nodiscard]] ReadOptions reading() const;
  [[nodiscard]] bool is_first() const { return model.identity.tasks.empty(); }
  [[nodiscard]] TaskText read_task() const;

  struct CheckFile {
    int task;
    LabelledTexts reviews;
  };
  /// Adds its remarks on the files to the task's.
  [[nodiscard]] std::vector<CheckFile> read_checks(Task& task) const;

  /// Sets `goal`, `already_done` and `task.replaces`.
  void aim_at(Task& task, const std::string& fingerprint, const std::string& place);
  /// Collective.
  void require_one_goal(Comm& world) const;

  /// Fills in the date, the parent and the settings that changed.
  void stamp(TaskUpdate& update) const;
  /// Marks the checks that fell too far, and sets `saved`.
  void weigh_checks(UpdateReport& report) const;
  /// For `already_done`. It tidies up.
  [[nodiscard]] UpdateReport report_again(Comm& world) const;

  UpdateRequest request;
  Path path;
  Path origin;         ///< where `model` came from, which differs for a copy
  StoredModel model;   ///< as it is, without sums; a new one has no tasks
  std::string parent;  ///< the version at `path`; empty if there is none
  Settings settings = Settings();
  const MethodEntry* method = nullptr;
  RunIdentity goal;  ///< the model's, with the task added at the end
  bool already_done = false;
};

}  // namespace kan
