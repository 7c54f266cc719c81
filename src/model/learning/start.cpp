#include "model/learning/start.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>

#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "model/learning/update_folder.hpp"
#include "model/starter.hpp"
#include "text/no_answer.hpp"

namespace kan {
namespace {

std::string today() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  return fmt::format("{:%F}", *gmtime_r(&now, &parts));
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

ReadOptions UpdateStart::reading() const {
  auto options = settings.get<ReadOptions>();
  options.of_tags = request.tags;
  if (!request.add) return options;
  const TaskRecord& task = model.identity.tasks[model.task_index(request.task, origin)];
  if (request.tags && !task.of_tags)
    throw InputError(
        "{} learned one class for each review; leave out `tags`, or give `relearn` in place of "
        "`add`",
        quote(task.name));
  options.classes = task.classes;
  options.of_tags = task.of_tags;
  if (request.erases && task.of_aspects && options.aspect_column.empty())
    options.aspect_column = "aspect";
  return options;
}

TaskText UpdateStart::read_task() const {
  ReadOptions options = reading();
  const auto read = request.erases ? read_unlabelled : read_reviews;
  TaskText text{.train = request.rows ? request.rows(options) : read(request.train, options),
                .needs_test = false,
                .erases = request.erases};
  skip_unjudged(text.train, is_no_answer);
  if (!request.add && !options.of_tags) options.classes = Labels(text.train).classes();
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
    if (model.identity.tasks[index].of_tags)
      throw InputError("`check` cannot score {}, which is a task of tags; use kan_dist eval",
                       quote(name));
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
  goal.tasks.push_back({task.name, task.classes, task.fingerprint, task.of_aspects,
                        /*is_ready=*/false, task.of_tags});
  goal.settings = settings.spelled(method->decisive_options());
  goal.vectors_fingerprint = fingerprint;
  goal.vectors_place = place;

  if (std::ranges::count(model.task_names(), task.name) > 0) {
    task.replaces = model.task_index(task.name, origin);
    const TaskRecord& last = model.identity.tasks.back();
    const TaskUpdate& update = model.lineage.updates.back();
    // The job that saved this task was killed before it could tidy up.
    already_done = !request.erases && last.name == task.name &&
                   last.fingerprint == task.fingerprint && !update.date.empty() &&
                   !parent.empty() && UpdateFolder::has_checkpoint_from(path, update.parent);
  }
  if (already_done) return;
  if (!request.from.empty() && origin == path) {
    throw InputError("{} exists already; leave out `from` to add to it, or name a new file",
                     show(path));
  }
  if (task.replaces && !request.relearn && !request.add) {
    throw InputError("{} already has a task {}; give {}`relearn` to replace it, or another `task`",
                     show(origin), quote(task.name),
                     method->family->keeps_statistics ? worded("`add` to add these rows, ") : "");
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
