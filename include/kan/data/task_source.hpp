#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "kan/data/reviews.hpp"

namespace kan {

/// A task's reviews as they were given. What is missing is cut from `train`.
struct TaskText {
  ReviewFile train;
  std::optional<ReviewFile> dev;
  std::optional<ReviewFile> test;
  bool needs_test = true;
};

/// Tasks by name. Text is read only when asked for, so one task's is in memory at a time.
using TaskSources = std::map<std::string, std::function<TaskText()>>;

/// Finds NAME_train.EXT, NAME/train.EXT (with dev and test alike) and lone NAME.EXT files.
TaskSources find_tasks(const Path& folder, const ReadOptions& options = {});

}  // namespace kan
