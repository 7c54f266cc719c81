#include "clients/upkeep.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "clients/client_model.hpp"
#include "clients/general.hpp"
#include "model/learning/start.hpp"
#include "model/learning/update_folder.hpp"
#include "model/starter.hpp"

namespace kan {
namespace {

/// The version of a model that has these tasks, and the sums for `what`.
std::string checked_version(const Path& path, const Names& tasks, std::string_view what) {
  const StoredModel model = load_model(path);
  require_sums(model, path, what);
  for (const std::string& task : tasks) std::ignore = model.task_index(task, path);
  return model.checksum();
}

struct LockedModel {
  LockedModel(const Path& file, const Names& tasks, std::string_view what)
      : path(file_to_update(file)),
        folder(path, version_of, checked_version(path, tasks, what), {}) {
    folder.lock();
    model = ClientModel::load(path);
  }

  /// If nothing changed, the version before stays the one before.
  void finish(bool changed) {
    changed ? folder.commit([&] { std::move(model).save(path); }) : folder.abandon();
  }

  Path path;
  UpdateFolder folder;
  ClientModel model;
};

/// Solves `solved`, and reports on `listed`.
std::vector<HeadChange> solve(analytic::Clients& clients, const Names& solved, const Names& listed,
                              int threads) {
  std::vector<analytic::Head> before;
  for (const std::string& name : listed) before.push_back(clients.at(name).solution.head);
  ThreadPool pool(threads);
  clients.solve(solved, pool);
  std::vector<HeadChange> changes;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const analytic::Client& client = clients.at(listed[i]);
    changes.push_back({client.name, client.terms.pinned, client.solution.head != before[i]});
  }
  return changes;
}

}  // namespace

std::vector<HeadChange> refresh_heads(const Path& model, const Names& tasks, int threads) {
  LockedModel locked(model, tasks, "refresh");
  analytic::Clients& clients = locked.model.clients;
  Names listed = locked.model.identity.task_names();
  std::erase_if(listed,
                [&](auto& name) { return !tasks.empty() && std::ranges::count(tasks, name) == 0; });
  Names solved = listed;
  std::erase_if(solved, [&](auto& name) { return clients.at(name).terms.pinned; });
  std::vector<HeadChange> changes = solve(clients, solved, listed, threads);
  locked.finish(std::ranges::any_of(changes, &HeadChange::changed));
  return changes;
}

bool set_pinned(const Path& model, const std::string& task, bool pinned) {
  LockedModel locked(model, {task}, "pin");
  const bool changed = std::exchange(locked.model.clients.terms_of(task).pinned, pinned) != pinned;
  locked.finish(changed);
  return changed;
}

std::vector<HeadChange> forget_task(const Path& model, const std::string& task, int threads) {
  LockedModel locked(model, {}, "forget");
  auto& [identity, lineage, clients] = locked.model;
  if (std::ranges::count(identity.task_names(), task) == 0) {
    const bool was_begun =
        locked.folder.drop_checkpoints_of(task) || locked.folder.has_finished_removing(task);
    locked.finish(false);
    if (!was_begun) checked_version(locked.path, {task}, "forget");
    return {};
  }
  if (identity.tasks.size() == 1) {
    locked.finish(false);
    throw InputError("{} is the only task, and a model needs one; delete {}, and {} if it is there",
                     quote(task), show(locked.path), show(previous_version_of(locked.path)));
  }
  Names solved = clients.drawing_on(task);
  std::erase_if(solved, [&](auto& name) { return !locked.model.clients.at(name).terms.pinned; });
  clients.remove(task);
  std::ranges::copy(clients.unpinned(), std::back_inserter(solved));
  std::erase_if(identity.tasks, [&](auto& record) { return record.name == task; });
  std::erase_if(lineage.updates, [&](auto& update) { return update.task == task; });
  // Those are hashes of versions that held it.
  for (TaskUpdate& update : lineage.updates) update.parent.clear();
  std::vector<HeadChange> changes = solve(clients, solved, identity.task_names(), threads);
  locked.folder.commit_leaving_no_past([&] { std::move(locked.model).save(locked.path); }, task);
  return changes;
}

double merge_tasks(const Path& model, const std::string& name, const Path& output) {
  require_task_name(name);
  const Path path = model_file(model);
  checked_version(path, {}, "merge");
  require_hdf5_name(output);
  if (exists(output))
    throw InputError("{} exists; give `output` another name, or remove it", show(output));
  const ClientModel parts = ClientModel::load(path);
  std::optional<analytic::Sums> sums = merge_sentiment(parts.clients.all());
  if (!sums)
    throw InputError("{} has no task of sentiment that others may draw on; see kan_dist inspect",
                     show(path));
  const double rows = sums->rows();
  const TextRules text = TextRules::shared_by(parts.clients.text_rules());
  const std::string fingerprint = Hasher().add_values(sums->class_sums).hex();

  ClientModel merged{parts.identity,
                     {{{.task = name, .train_rows = static_cast<int>(rows), .stars = true}}}};
  merged.identity.tasks = {{name, {"negative", "positive"}, fingerprint}};
  merged.clients.set(name, {.balanced = true, .pooled = true, .positive = 1, .text = text},
                     std::move(*sums), {});
  ThreadPool alone(1);
  merged.clients.solve({name}, alone);
  if (output.has_parent_path()) make_folder(output.parent_path());
  std::move(merged).save(output);
  return rows;
}

}  // namespace kan
