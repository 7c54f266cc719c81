#pragma once

#include <string>
#include <vector>

#include "kan/run/records.hpp"
#include "kan/store/state_file.hpp"

namespace kan {

constexpr FileFormat model_format{"model", 2};

/// What a model file holds, apart from any word vectors of its own.
struct StoredModel {
  RunIdentity identity;
  Lineage lineage;
  State learner;

  [[nodiscard]] Names task_names() const { return identity.task_names(); }
  /// Throws InputError, with the choices, for a name that is not here. An empty name serves for a
  /// model of one task.
  [[nodiscard]] int task_index(const std::string& name, const Path& origin) const;
  /// The latest lesson of a task.
  [[nodiscard]] const Lesson& lesson_of(int task) const;

  /// Leaves only these tasks, numbered afresh, and the lessons of their names.
  void keep_tasks(const std::vector<int>& kept);

  /// Tells one version of a model from another.
  [[nodiscard]] std::string checksum() const;
};

/// Throws DamagedFile or InputError.
StoredModel load_model(const Path& path);

/// With `vectors` the file holds a copy of them, and needs no other.
void save_model(const Path& path, StoredModel model, const WordVectors* vectors = nullptr);

}  // namespace kan
