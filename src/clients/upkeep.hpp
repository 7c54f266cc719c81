#pragma once

#include "model/schema.hpp"

/// Changes to an `analytic` model that need no reviews and no encoder. Each takes the model's lock,
/// changes the file in one step or not at all, and throws InputError.
namespace kan {

struct HeadChange {
  std::string task;
  bool pinned = false;
  bool changed = false;
};

/// Solves the heads of `tasks`, or of all if there are none, from the sums of today. Pinned ones
/// are listed and left alone.
std::vector<HeadChange> refresh_heads(const Path& model, const Names& tasks, int threads);

/// False if it was so already.
bool set_pinned(const Path& model, const std::string& task, bool pinned);

/// Leaves the refreshed model that never saw the task, and no earlier version. A pinned head
/// changes only if it drew on it. A task whose learning never ended, or that a killed job had all
/// but forgotten, has only files to remove, and gives no changes.
std::vector<HeadChange> forget_task(const Path& model, const std::string& task, int threads);

/// Writes a new model of one task: the merged sums behind the general head. Returns their rows.
double merge_tasks(const Path& model, const std::string& name, const Path& output);

}  // namespace kan
