#include "clients/upkeep.hpp"

#include "api/reports.hpp"
#include "apps/cli/inputs.hpp"
#include "base/log.hpp"

namespace kan::cli {
namespace {

int threads_of(const ModelArguments& model) {
  return layer(default_settings(), model.settings).get<HardwareOptions>().threads_alone();
}

void print_changes(const std::vector<HeadChange>& changes, bool json) {
  std::vector<Names> rows{{"task", "head"}};
  for (const auto& [task, pinned, changed] : changes) {
    rows.push_back({task, fmt::format("{}{}", pinned ? "pinned, " : "",
                                      changed ? "solved again" : "unchanged")});
  }
  print(json ? to_line(as_json(changes)) : format_table(rows, 2));
}

}  // namespace

int refresh(const Job& job, const ModelArguments& model, const Names& tasks) {
  return alone(
      job, [&] { print_changes(refresh_heads(model.file, tasks, threads_of(model)), model.json); });
}

int pin(const Job& job, const ModelArguments& model, bool undo) {
  return alone(job, [&] {
    const bool changed = set_pinned(model.file, model.task, !undo);
    print(fmt::format("{} {} {}\n", model.task, changed ? "is now" : "was already",
                      undo ? "free to change" : "pinned: its answers stay as they are"));
  });
}

int forget(const Job& job, const ModelArguments& model) {
  return alone(job, [&] {
    const std::vector<HeadChange> changes = forget_task(model.file, model.task, threads_of(model));
    if (changes.empty()) {
      if (model.json) print(to_line(as_json(changes)));
      log::info("{} was only in the files of a job that never ended, which are deleted",
                quote(model.task));
      return;
    }
    print_changes(changes, model.json);
    for (const HeadChange& change : changes) {
      if (change.pinned && change.changed)
        log::warn("{} is pinned, but drew on {}, so its head was solved again", quote(change.task),
                  quote(model.task));
    }
    log::info(
        "{} no longer holds {}, and no earlier version is kept. The other tasks were refreshed, so "
        "their answers may change. Copies and exports that you made still hold what they did",
        show(model.file), quote(model.task));
  });
}

int merge(const Job& job, const ModelArguments& model, const Path& output) {
  return alone(job, [&] {
    const double rows = merge_tasks(model.file, model.task, output);
    print(fmt::format("{}: the statistics of {}, {:.1f} MB\n", show(output),
                      count_of(static_cast<std::size_t>(rows), "review"),
                      static_cast<double>(file_size(output)) / 1e6));
  });
}

int export_command(const Job& job, const ModelArguments& model, const Path& output) {
  return alone(job, [&] {
    const std::string held =
        api::export_model(model.file, model.task, output, overrides_from(model.settings));
    print(fmt::format("{}: {}, {:.1f} MB\n", show(output), held,
                      static_cast<double>(file_size(output)) / 1e6));
  });
}

int forget_rows(const Job& job, const ModelArguments& model, const Path& rows) {
  together(job.world(), [&] { job.require_connected(); });
  const UpdateReport report = api::learn(
      {.model = model.file, .task = model.task, .train = rows, .add = true, .erases = true},
      overrides_from(model.settings), job.world());
  return alone(job, [&] {
    const ClientSummary summary = report.summary.value_or(ClientSummary());
    for (const std::string& warning : summary.warnings) log::warn("{}: {}", model.task, warning);
    print(model.json ? to_line(as_json(report))
                     : fmt::format("{}: erased {}, which leaves {:.0f}\n", model.task,
                                   count_of(summary.changes.value_or(RowCounts()).erased, "review"),
                                   summary.rows));
    log::info(
        "{} solved again, and no earlier version is kept. Copies and exports that you made still "
        "hold what they did",
        summary.solved_again.empty() ? "its head was" : "its head and those that drew on it were");
  });
}

}  // namespace kan::cli
