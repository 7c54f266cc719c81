#include "kan/run/model_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "kan/core/hash.hpp"
#include "kan/core/text.hpp"
#include "kan/run/update_folder.hpp"

namespace kan {
namespace {

constexpr std::string_view tasks_group = "tensors/tasks/";

}  // namespace

int StoredModel::task_index(const std::string& name, const Path& origin) const {
  const Names names = task_names();
  if (name.empty() && names.size() == 1) return 0;
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  const std::string choices = printable(fmt::format("{}", fmt::join(names, ", ")));
  if (name.empty()) {
    throw InputError("{} holds {}; give --task one of: {}", show(origin),
                     count_of(names.size(), "task"), choices);
  }
  throw InputError("{} has no task {}; did you mean {}? Its tasks are: {}", show(origin),
                   quote(name), quote(nearest(name, names)), choices);
}

const Lesson& StoredModel::lesson_of(int task) const {
  const std::string& name = identity.tasks.at(task).name;
  const auto latest_first = lineage.lessons | std::views::reverse;
  const auto found = std::ranges::find(latest_first, name, &Lesson::task);
  if (found == latest_first.end()) throw InputError("the task {} has no lesson", quote(name));
  return *found;
}

void StoredModel::keep_tasks(const std::vector<int>& kept) {
  State state;
  for (const auto& [path, value] : learner.entries()) {
    if (!path.starts_with(tasks_group)) state.set(path, value);
  }
  std::vector<TaskRecord> tasks;
  for (const int task : kept) {
    state.nest(fmt::format("{}{}", tasks_group, tasks.size()),
               learner.group(fmt::format("{}{}", tasks_group, task)));
    tasks.push_back(identity.tasks.at(task));
  }
  std::erase_if(lineage.lessons, [&](const Lesson& lesson) {
    return std::ranges::count(tasks, lesson.task, &TaskRecord::name) == 0;
  });
  learner = std::move(state);
  identity.tasks = std::move(tasks);
}

std::string StoredModel::checksum() const {
  return Hasher().add(learner.checksum()).add_values(std::array{lineage.lessons.size()}).hex();
}

StoredModel load_model(const Path& path) {
  require_readable(path);
  if (!is_hdf5_file(path)) {
    throw InputError("{} is no model: it is not an HDF5 file, or its start is damaged", show(path));
  }
  try {
    const State state = load_state(path, model_format);
    StoredModel model{.identity = from_json_text<RunIdentity>(state.text("about"), path)};
    model.learner.nest("tensors", state.group("tensors"));
    if (state.entries().contains("lineage")) {
      model.lineage = from_json_text<Lineage>(state.text("lineage"), path);
    } else {
      for (const std::string& name : model.task_names()) model.lineage.lessons.push_back({name});
    }
    for (const std::string& name : model.task_names()) {
      if (std::ranges::count(model.lineage.lessons, name, &Lesson::task) > 0) continue;
      throw DamagedFile(path, fmt::format("the task {} has no lesson", quote(name)));
    }
    return model;
  } catch (const DamagedFile& damage) {
    const Path previous = previous_version_of(path);
    throw InputError("{}. Restore a copy{}", damage.what(),
                     exists(previous) ? ", or go back to " + show(previous) : "");
  }
}

void save_model(const Path& path, StoredModel model, const WordVectors* vectors) {
  State& state = model.learner;
  state.set("about", to_json_text(model.identity));
  state.set("lineage", to_json_text(model.lineage));
  if (vectors == nullptr) {
    save_state(path, model_format, state);
  } else {
    save_state_and_vectors(path, model_format, state, *vectors);
  }
}

}  // namespace kan
