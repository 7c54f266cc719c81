#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "kan/core/text.hpp"

namespace kan::cli {
namespace {

/// An earlier export may be replaced, unless it has learned since. Nothing else may.
void require_replaceable(const Path& output, const Path& model) {
  if (!exists(output)) return;
  if (!equivalent(output, model) && is_hdf5_file(output) &&
      kind_of_file(output) == model_format.kind && open_stored_vectors(output, model_format) &&
      load_model(output).lineage.lessons.back().parent.empty()) {
    return;
  }
  throw InputError("{} exists and is no earlier export; give -o another name, or remove it",
                   show(output));
}

}  // namespace

int export_model(const Job& job, const ModelArguments& arguments, const Path& output) {
  return alone(job, [&] {
    StoredModel model = load_model(arguments.file);
    require_replaceable(output, arguments.file);
    const Settings settings =
        settings_of(model, arguments.file, overrides_from(arguments.settings));
    const ModelVectors found = vectors_of(model, arguments.file, settings.path("data.vectors"));
    if (!arguments.task.empty()) {
      model.keep_tasks({model.task_index(arguments.task, arguments.file)});
    }
    // A path may name another client.
    model.identity.vectors_place.clear();
    for (Lesson& lesson : model.lineage.lessons) lesson.parent.clear();
    const std::size_t tasks = model.identity.tasks.size();
    if (output.has_parent_path()) make_folder(output.parent_path());
    save_model(output, std::move(model), found.vectors.get());
    print(fmt::format("{}: {} and the word vectors, {:.1f} MB\n", show(output),
                      count_of(tasks, "task"), static_cast<double>(file_size(output)) / 1e6));
  });
}

}  // namespace kan::cli
