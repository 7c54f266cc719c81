#include "model/export.hpp"

#include "model/vectors.hpp"

namespace kan {
namespace {

/// An export that has learned since is one no more.
bool is_export(const Path& file) {
  if (!is_hdf5_file(file) || kind_of_file(file) != model_format.kind) return false;
  const StoredModel model = load_model(file);
  if (model.identity.is_analytic()) return !model.holds_sums();
  return open_stored_vectors(file, model_format) && model.lineage.updates.back().parent.empty();
}

void require_replaceable(const Path& output, const Path& origin) {
  require_hdf5_name(output);
  if (!exists(output) || (!equivalent(output, origin) && is_export(output))) return;
  throw InputError("{} exists and is no earlier export; give `output` another name, or remove it",
                   show(output));
}

}  // namespace

void write_export(StoredModel model, const Path& origin, const WordVectors* vectors,
                  const Path& output) {
  require_replaceable(output, origin);
  for (TaskUpdate& update : model.lineage.updates) update.parent.clear();
  if (output.has_parent_path()) make_folder(output.parent_path());
  // These two answer from counts of the reviews' words, so their exports hold those too.
  const std::string& method = model.identity.id.method;
  const Readers readers = method == "best" || method == "lsc" ? Readers::owner : Readers::usual;
  save_model(output, std::move(model), vectors, readers);
}

std::size_t export_model(StoredModel model, const Path& origin, const Path& vectors,
                         const std::string& task, const Path& output) {
  require_replaceable(output, origin);
  const ModelVectors found = vectors_of(model, origin, vectors);
  if (!task.empty()) model.keep_tasks({model.task_index(task, origin)});
  // A path may name another client.
  model.identity.vectors_place.clear();
  const std::size_t tasks = model.identity.tasks.size();
  write_export(std::move(model), origin, found.vectors.get(), output);
  return tasks;
}

}  // namespace kan
