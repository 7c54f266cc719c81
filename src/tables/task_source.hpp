#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "tables/reviews.hpp"

namespace kan {

struct DataOptions : OptionGroup {
  Path dir = path("data.dir", "", "folder of tasks; empty for the synthetic demonstration");
  Path vectors = path("data.vectors", "", "word vectors, as text or as the HDF5 that embed makes");
  std::string encoder =
      text("data.encoder", "",
           "for analytic: small, base, large, multilingual, a folder or a "
           "Hugging Face name, and any +UPDATE; empty for the model's own, or intfloat/e5-base-v2");
  Path aspect_heads = path("data.aspect_heads", "",
                           "what finds aspects, from aspects learn; empty for the ready model's");
  Path aspect_list = path("data.aspect_list", "", "aspects to add, strike or join");
};

/// A task's reviews as they were given. What is missing is cut from `train`.
struct TaskText {
  ReviewFile train;
  std::optional<ReviewFile> dev;
  std::optional<ReviewFile> test;
  bool needs_test = true;
  bool needs_dev = true;
  bool erases = false;  ///< `train` has no labels, and its rows are to leave a task
};

/// Tasks by name. Text is read only when asked for, so one task's is in memory at a time.
using TaskSources = std::map<std::string, std::function<TaskText()>>;

/// By split: "train", "dev", "test", or "all" for a lone file.
using TaskFiles = std::map<std::string, Path>;

/// Finds NAME_train.EXT, NAME/train.EXT (with dev and test alike) and lone NAME.EXT files. Throws
/// InputError if there are none.
std::map<std::string, TaskFiles> find_task_files(const Path& folder);

/// The same, as labelled tasks that each have a test split or are to be split.
TaskSources find_tasks(const Path& folder, const ReadOptions& options = {}, bool needs_test = true);

}  // namespace kan
