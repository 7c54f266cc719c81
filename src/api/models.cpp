#include "api/models.hpp"
#include "base/log.hpp"
#include "model/learning/start.hpp"
#include "model/starter.hpp"

namespace kan::api {

namespace {

Settings settings_for_new_model(const Path& path, const Overrides& overrides) {
  Settings base = default_settings();
  const bool has_vectors = !overrides(base).get<DataOptions>().vectors.empty();
  base.set("experiment.methods", default_method(has_vectors), "the default");
  const Names methods = overrides(base).get<ExperimentOptions>().methods;
  if (methods.empty()) throw InputError("experiment.methods is empty; name a method");
  if (!has_vectors && !family_of(methods[0]).reads_encoder) {
    throw InputError(
        "{} does not exist yet, and a new model needs `data.vectors` FILE for the method {}",
        show(path), methods[0]);
  }
  return overrides(with_recipe(base, methods[0]));
}

void require_method_can(const UpdateStart& start) {
  const UpdateRequest& request = start.request;
  const Family& family = *start.method->family;
  const auto data = start.settings.get<DataOptions>();
  for (const auto& [asked, what] :
       {std::pair{request.add, request.erases ? std::string("erasing reviews") : worded("`add`")},
        {request.tags, worded("`tags`")},
        {request.is_private, worded("`private`")},
        {request.balanced, worded("`balanced`")},
        {!request.positive.empty(), worded("`positive`")},
        {!start.settings.get<ReadOptions>().aspect_column.empty(), worded("`data.aspect_column`")},
        {!data.encoder.empty(), worded("`data.encoder`")}}) {
    if (asked && !family.keeps_statistics)
      refuse_without_statistics(start.model.identity, start.origin, what);
  }
  if (!start.method->continual) {
    throw InputError(
        "a {} model learns all its tasks at once; use kan_dist train, or another method",
        start.method->name);
  }
}

UpdateStart start_update(const UpdateRequest& request, const Overrides& overrides) {
  const Path path = file_to_update(request.model);
  require_task_name(request.task);
  const bool is_copy = !request.from.empty() && !exists(path);
  UpdateStart start{request, path, is_copy ? model_file(request.from) : path};
  if (exists(path) || is_copy) {
    start.model = load_model(start.origin);
    if (!is_copy) start.parent = start.model.checksum();
    start.settings = settings_of(start.model, start.origin, overrides);
  } else if (request.erases) {
    require_readable(path);
  } else if (request.add) {
    throw InputError("{} does not exist yet, so it has no task to add to; leave out `add`",
                     show(path));
  } else {
    start.settings = settings_for_new_model(path, overrides);
    const auto experiment = start.settings.get<ExperimentOptions>();
    start.model.identity.id = {experiment.methods[0], experiment.first_sequence};
  }
  start.method = &find_method(start.model.identity.id.method);
  require_method_can(start);
  if (start.parent.empty()) require_hdf5_name(path);
  return start;
}

void require_replaceable(const Path& output, const Path& origin) {
  require_hdf5_name(output);
  if (!exists(output)) return;
  if (!equivalent(output, origin) && is_hdf5_file(output) &&
      kind_of_file(output) == model_format.kind) {
    const StoredModel model = load_model(output);
    if (family_of(model.identity.id.method).is_export(model, output)) return;
  }
  throw InputError("{} exists and is no earlier export; give `output` another name, or remove it",
                   show(output));
}

}  // namespace

std::unique_ptr<const Predictor> open(const Path& model, const Overrides& overrides,
                                      const Options& more) {
  const Path path = model_file(model);
  StoredModel stored = load_model(path);
  Settings settings = settings_of(stored, path, [&](Settings base) {
    base.declare(more);
    base.assign("run.device=cpu");
    return overrides(std::move(base));
  });
  const MethodEntry& method = find_method(stored.identity.id.method);
  if (!method.family->reads_encoder && !settings.get<DataOptions>().encoder.empty())
    refuse_without_statistics(stored.identity, path, worded("`data.encoder`"));

  // A method's own options say what its weights mean, so a newer config must not change them.
  const SpelledSettings own =
      method.recorded_settings(stored.identity, path).spelled(method.options);
  const SpelledSettings asked = settings.spelled();
  settings.load(own, path);
  auto predictor =
      std::make_unique<Predictor>(std::move(stored), path, *method.family, std::move(settings));
  // The warnings come last, or the trainer would repeat them if it is needed.
  for (const auto& [key, value] : own) {
    if (asked.at(key) != value)
      log::warn("{} answers with {} = {}; only learn can change that", show(path), key, value);
  }
  return predictor;
}

UpdateReport learn(const UpdateRequest& request, const Overrides& overrides, Comm& world) {
  world.set_deadline(loading_seconds);
  UpdateStart start;
  together(world, [&] { start = start_update(request, overrides); });
  const MethodEntry& method = *start.method;
  require_agreement(world, method.name, "data, settings or model");
  return method.family->learn(std::move(start), world);
}

std::string export_model(const Path& model, const std::string& task, const Path& output,
                         const Overrides& overrides) {
  const Path origin = model_file(model);
  StoredModel stored = load_model(origin);
  const auto data = settings_of(stored, origin, overrides).get<DataOptions>();
  require_replaceable(output, origin);
  for (TaskUpdate& update : stored.lineage.updates) update.parent.clear();
  const Family& family = family_of(stored.identity.id.method);
  return family.write_export(std::move(stored), origin,
                             family.reads_encoder ? data.encoder : data.vectors.string(), task,
                             output);
}

}  // namespace kan::api
