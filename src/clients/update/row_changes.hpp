#pragma once

#include "clients/known_rows.hpp"
#include "model/learning/request.hpp"

namespace kan {

/// What a file changes in a task's rows. The file's labels for a text take the place of those that
/// the task has for it, so a review counts once however often it comes.
struct RowChanges {
  /// The labels of `known` number the classes of `task`.
  RowChanges(const Task& task, const analytic::KnownRows& known);

  Documents added;
  Documents withdrawn;        ///< under the labels that they had
  std::vector<int> new_rows;  ///< those of `added` whose texts the task has never had
  analytic::KnownRows after;
  RowCounts counts;
};

}  // namespace kan
