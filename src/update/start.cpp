#include "update/start.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>

#include "core/hash.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "infer/hardware.hpp"
#include "model/starter.hpp"
#include "text/no_answer.hpp"
#include "train/update_folder.hpp"

namespace kan {
namespace {

std::string today() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  return fmt::format("{:%F}", *gmtime_r(&now, &parts));
}

Settings settings_for_new_model(const Path& path, const Overrides& overrides) {
  Settings base = default_settings();
  const bool has_vectors = !overrides(base).get<DataOptions>().vectors.empty();
  base.set("experiment.methods", has_vectors ? "best" : analytic_method, "the default");
  const Names methods = overrides(base).get<ExperimentOptions>().methods;
  if (methods.empty()) throw InputError("experiment.methods is empty; name a method");
  if (!has_vectors && methods[0] != analytic_method) {
    throw InputError(
        "{} does not exist yet, and a new model needs `data.vectors` FILE for the method {}",
        show(path), methods[0]);
  }
  return overrides(with_recipe(base, methods[0]));
}

void require_method_can(const UpdateStart& start) {
  const UpdateRequest& request = start.request;
  const RunIdentity& identity = start.model.identity;
  const auto data = start.settings.get<DataOptions>();
  for (const auto& [asked, what] :
       {std::pair{request.add, worded("`add`")},
        {request.is_private, worded("`private`")},
        {request.balanced, worded("`balanced`")},
        {!request.positive.empty(), worded("`positive`")},
        {!start.settings.get<ReadOptions>().aspect_column.empty(), worded("`data.aspect_column`")},
        {!data.encoder.empty(), worded("`data.encoder`")}}) {
    if (asked) require_analytic(identity, start.origin, what);
  }
  if (identity.is_analytic() && !data.vectors.empty())
    log::warn("{} is an analytic model, so `data.vectors` is not used", show(start.origin));
  if (!find_method(identity.id.method).continual) {
    throw InputError(
        "a {} model learns all its tasks at once; use kan_dist train, or another method",
        identity.id.method);
  }
}

/// Vectors of two precisions differ a little, and must not meet in one task's sums.
void keep_precision(UpdateStart& start) {
  const std::string& task = start.request.task;
  const std::string& learned =
      start.model.latest_update(start.model.task_index(task, start.origin)).precision;
  const auto hardware = start.settings.get<HardwareOptions>();
  if (learned.empty() || learned == name_of(hardware.precision)) return;
  if (hardware.precision != Precision::automatic) {
    throw InputError(
        "{} was encoded in {}, so rows in {} cannot be added; leave out run.precision, or give all "
        "its rows with `relearn`",
        quote(task), printable(learned), name_of(hardware.precision));
  }
  start.settings.set("run.precision", learned, show(start.origin));
  if (learned == name_of(Precision::int8) && hardware.device == DeviceKind::automatic)
    start.settings.assign("run.device=cpu");
}

}  // namespace

void require_task_name(const std::string& name) {
  constexpr std::size_t longest = 255;
  if (name.empty() || name.size() > longest || printable(name) != name || trim(name) != name) {
    throw InputError(
        "`task` {} will not do; give 1 to {} bytes of printable UTF-8, with no space at "
        "either end",
        quote(name), longest);
  }
}

Path file_to_update(const Path& model) {
  if (names_starter(model)) {
    throw InputError(
        "the ready model never changes; name a new file, and learn its first task with `from` "
        "starter");
  }
  return is_symlink(model) ? weakly_canonical(model) : model;
}

std::string version_of(const Path& model) { return load_model(model).checksum(); }

UpdateStart::UpdateStart(UpdateRequest given, const Overrides& overrides)
    : request(std::move(given)), path(file_to_update(request.model)), origin(path) {
  require_task_name(request.task);
  if (!request.from.empty() && !exists(path)) origin = model_file(request.from);
  if (exists(origin) || origin != path) {
    model = load_model(origin);
    if (origin == path) parent = model.checksum();
    settings = settings_of(model, origin, overrides);
  } else if (request.add) {
    throw InputError("{} does not exist yet, so it has no task to add to; leave out `add`",
                     show(path));
  } else {
    settings = settings_for_new_model(path, overrides);
    const auto experiment = settings.get<ExperimentOptions>();
    model.identity.id = {experiment.methods[0], experiment.first_sequence};
  }
  require_method_can(*this);
  if (parent.empty()) require_hdf5_name(path);
  if (request.add) keep_precision(*this);
}

ReadOptions UpdateStart::reading() const {
  auto options = settings.get<ReadOptions>();
  if (request.add)
    options.classes = model.identity.tasks[model.task_index(request.task, origin)].classes;
  return options;
}

TaskText UpdateStart::read_task() const {
  ReadOptions options = reading();
  TaskText text{.train = request.rows ? *request.rows : read_reviews(request.train, options),
                .needs_test = false};
  skip_unjudged(text.train, is_no_answer);
  if (!request.add) options.classes = Labels(text.train).classes();
  if (!request.dev.empty()) text.dev = read_reviews(request.dev, options);
  if (!request.test.empty()) text.test = read_reviews(request.test, options);
  for (std::optional<ReviewFile>* scored : {&text.dev, &text.test}) {
    if (*scored) skip_unjudged(**scored, is_no_answer);
  }
  return text;
}

std::vector<UpdateStart::CheckFile> UpdateStart::read_checks(Task& task) const {
  std::vector<CheckFile> checks;
  for (const auto& [name, place] : request.checks) {
    if (is_first()) throw InputError("`check` needs an earlier task, and {} is new", show(path));
    const int index = model.task_index(name, origin);
    const Names& classes = model.identity.tasks[index].classes;
    if (name == request.task && classes != task.classes) {
      throw InputError(
          "`check` cannot compare {} before and after, since its classes change; leave it out",
          quote(name));
    }
    const auto load = [&, &file_name = place](ReadOptions how) {
      how.classes = classes;
      if (!model.identity.tasks[index].of_aspects) {
        how.aspect_column.clear();
      } else if (how.aspect_column.empty()) {
        how.aspect_column = "aspect";
      }
      ReviewFile file = read_reviews(file_name, how);
      skip_unjudged(file, is_no_answer);
      const Labels labels(classes, model.latest_update(index).stars, file);
      checks.push_back({index, labels.take_from(file)});
      std::ranges::move(remarks_on(file), std::back_inserter(task.audit.remarks));
    };
    // The reading options describe the new client's files, so another's get them only if they need
    // them.
    try {
      load({});
    } catch (const InputError&) {
      load(settings.get<ReadOptions>());
    }
  }
  return checks;
}

void UpdateStart::aim_at(Task& task, const std::string& fingerprint, const std::string& place) {
  goal = model.identity;
  goal.tasks.push_back({task.name, task.classes, task.fingerprint, task.of_aspects});
  goal.settings = settings.spelled(decisive_options(goal.id.method));
  goal.vectors_fingerprint = fingerprint;
  goal.vectors_place = place;

  if (std::ranges::count(model.task_names(), task.name) > 0) {
    task.replaces = model.task_index(task.name, origin);
    const TaskRecord& last = model.identity.tasks.back();
    const TaskUpdate& update = model.lineage.updates.back();
    // The job that saved this task was killed before it could tidy up.
    already_done = last.name == task.name && last.fingerprint == task.fingerprint &&
                   !update.date.empty() && !parent.empty() &&
                   UpdateFolder::has_checkpoint_from(path, update.parent);
  }
  if (already_done) return;
  if (!request.from.empty() && origin == path) {
    throw InputError("{} exists already; leave out `from` to add to it, or name a new file",
                     show(path));
  }
  if (task.replaces && !request.relearn && !request.add) {
    throw InputError("{} already has a task {}; give {}`relearn` to replace it, or another `task`",
                     show(origin), quote(task.name),
                     goal.is_analytic() ? worded("`add` to add these rows, ") : "");
  }
}

void UpdateStart::require_one_goal(Comm& world) const {
  RunIdentity anywhere = goal;
  anywhere.vectors_place.clear();
  require_agreement(world, Hasher().add(parent).add(to_json_text(anywhere)).hex(),
                    "data, settings or model");
}

void UpdateStart::stamp(TaskUpdate& update) const {
  update.date = today();
  update.parent = parent;
  for (const auto& [key, value] : model.identity.settings) {
    const auto now = goal.settings.find(key);
    if (now == goal.settings.end() || now->second == value) continue;
    update.changed_settings.push_back(fmt::format("{} from {} to {}", key, value, now->second));
  }
}

void UpdateStart::weigh_checks(UpdateReport& report) const {
  constexpr double rounding = 1e-9;
  for (RegressionCheck& check : report.checks)
    check.too_low = check.before - check.after > request.max_drop + rounding;
  report.saved = std::ranges::none_of(report.checks, &RegressionCheck::too_low);
}

UpdateReport UpdateStart::report_again(Comm& world) const {
  if (world.leads()) {
    log::info("the last job had already saved this task");
    UpdateFolder::conclude(path, version_of);
  }
  return {.method = goal.id.method,
          .tasks = model.task_names(),
          .classes = model.identity.tasks.back().classes,
          .update = model.lineage.updates.back(),
          .saved = true};
}

}  // namespace kan
