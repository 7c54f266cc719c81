#include "model/schema.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "model/migrations.hpp"

namespace kan {
namespace {

const State& state_to_store(StoredModel& model) {
  model.identity.precision.clear();
  model.learner.set("about", to_json_text(model.identity));
  model.learner.set("lineage", to_json_text(model.lineage));
  return model.learner;
}

}  // namespace

Names RunIdentity::task_names() const {
  Names names(tasks.size());
  std::ranges::transform(tasks, names.begin(), &TaskRecord::name);
  return names;
}

int StoredModel::task_index(const std::string& name, const Path& origin) const {
  const Names names = task_names();
  if (name.empty() && names.size() == 1) return 0;
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  const std::string choices = printable(fmt::format("{}", fmt::join(names, ", ")));
  if (name.empty()) {
    throw InputError("{} holds {}; give `task` one of: {}", show(origin),
                     count_of(names.size(), "task"), choices);
  }
  throw InputError("{} has no task {}; did you mean {}? Its tasks are: {}", show(origin),
                   quote(name), quote(nearest(name, names)), choices);
}

const TaskUpdate& StoredModel::latest_update(int task) const {
  const std::string& name = identity.tasks.at(task).name;
  const auto latest_first = lineage.updates | std::views::reverse;
  const auto found = std::ranges::find(latest_first, name, &TaskUpdate::task);
  if (found == latest_first.end()) throw InputError("the lineage lacks the task {}", quote(name));
  return *found;
}

void StoredModel::keep_tasks(const std::vector<int>& kept) {
  State by_task = learner.extract(tensors_group + "/tasks");
  std::vector<TaskRecord> tasks;
  for (const int task : kept) {
    learner.nest(fmt::format("{}/tasks/{}", tensors_group, tasks.size()),
                 by_task.extract(std::to_string(task)));
    tasks.push_back(identity.tasks.at(task));
  }
  std::erase_if(lineage.updates, [&](const TaskUpdate& update) {
    return std::ranges::count(tasks, update.task, &TaskRecord::name) == 0;
  });
  identity.tasks = std::move(tasks);
}

std::string StoredModel::checksum() const {
  return Hasher()
      .add(stored_checksum.empty() ? learner.checksum() : stored_checksum)
      .add_values(std::array{lineage.updates.size()})
      .hex();
}

StoredModel load_model(const Path& path, Parts parts) {
  require_readable(path);
  if (!is_hdf5_file(path)) {
    throw InputError("{} is no model: it is not an HDF5 file, or its start is damaged", show(path));
  }
  try {
    StoredModel model;
    State state = load_state(path, model_format, parts == Parts::all ? &model.sums : nullptr);
    model.identity = from_json_text<RunIdentity>(state.text("about"), path);
    model.learner.nest(tensors_group, state.extract(tensors_group));
    if (needs_migration(model.identity, model.learner)) {
      model.stored_checksum = model.learner.checksum();
      blaming(path, [&] { migrate(model.identity, model.learner); });
    }
    model.lineage = state.entries().contains("lineage")
                        ? from_json_text<Lineage>(state.text("lineage"), path)
                        : unrecorded_lineage(model.identity, model.identity.tasks.size());
    for (int task = 0; task < std::ssize(model.identity.tasks); ++task)
      blaming(path, [&] { std::ignore = model.latest_update(task); });
    return model;
  } catch (const DamagedFile& damage) {
    const Path previous = previous_version_of(path);
    throw InputError("{}. Restore a copy{}", damage.what(),
                     exists(previous) ? ", or go back to " + show(previous) : "");
  }
}

void save_model(const Path& path, StoredModel model) {
  if (model.sums.empty()) {
    save_state(path, model_format, state_to_store(model));
  } else {
    save_model_and_sums(path, std::move(model));
  }
}

void save_model_and_vectors(const Path& path, StoredModel model, const WordVectors& vectors,
                            Readers readers) {
  save_state_and_vectors(path, model_format, state_to_store(model), vectors, readers);
}

void save_model_and_sums(const Path& path, StoredModel model, Readers readers) {
  save_state_and_sums(path, model_format, state_to_store(model), model.sums, readers);
}

}  // namespace kan
