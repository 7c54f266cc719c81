#include <algorithm>
#include <array>

#include "analysis/insights/study.hpp"
#include "apps/cli/inputs.hpp"
#include "apps/cli/record_stream.hpp"
#include "apps/insights/figures.hpp"
#include "comm/cores.hpp"
#include "core/log.hpp"

namespace kan::cli {
namespace {

/// Aspects are judged by a task of aspects, if one is named or is the only task.
int task_for(const Predictor& predictor, const std::string& name) {
  const auto& tasks = predictor.model().identity.tasks;
  const bool has_choice = std::ranges::any_of(tasks, &TaskRecord::of_aspects);
  return name.empty() && !has_choice ? 0 : predictor.task_index(name);
}

std::string spelled_for(const Path& output, const insights::Findings& findings,
                        const InsightArguments& own) {
  const std::string extension = ascii_lower(output.extension().string());
  if (extension == ".json") return to_line(as_json(findings));
  if (extension == ".csv") return as_csv(findings);
  return as_page(findings, show_input(Path(own.input).filename()), own.by);
}

void require_known_kind(const Path& output) {
  constexpr std::array known{"", ".html", ".htm", ".json", ".csv"};
  if (std::ranges::count(known, ascii_lower(output.extension().string())) == 0)
    throw InputError("{}: insights writes .html, .json and .csv; give -o one of those",
                     show(output));
}

}  // namespace

int report_insights(const Job& job, const ModelArguments& model, const InsightArguments& own) {
  Comm& world = job.world();
  world.set_deadline(no_deadline);
  SettingArguments arguments = model.settings;
  if (const int share = default_threads(world); world.size() > 1)
    arguments.assignments.insert(arguments.assignments.begin(),
                                 fmt::format("run.threads={}", share));
  std::unique_ptr<OpenModel> opened;
  std::vector<std::unique_ptr<PendingFile>> files;
  int task = 0;
  together(world, [&] {
    job.require_connected();
    for (const std::string& output : own.outputs) require_known_kind(output);
    opened = std::make_unique<OpenModel>(model.file.empty() ? "starter" : model.file, arguments);
    task = task_for(*opened->predictor, model.task);
    if (!opened->settings.get<ReadOptions>().aspect_column.empty())
      throw InputError(
          "insights finds the aspects itself; leave out `data.aspect_column`, and name your own in "
          "`data.aspect_list`");
    if (!world.leads()) return;
    for (const std::string& output : own.outputs) files.push_back(open_output(output, own.input));
  });
  auto reading = opened->settings.get<ReadOptions>();
  reading.finds_date = true;
  reading.date_column = own.date_column;
  reading.group_column = own.by;
  using insights::DateOrder;
  DateOrder order = DateOrder::automatic;
  if (!own.date_order.empty())
    order = own.date_order == "day-first" ? DateOrder::day_first : DateOrder::month_first;

  const insights::Findings findings =
      insights::study(own.input, reading, order, *opened->predictor, task, world);
  return alone(job, [&] {
    for (const std::string& warning : findings.warnings) log::warn("{}", warning);
    for (std::size_t i = 0; i < files.size(); ++i) {
      files[i]->write(spelled_for(own.outputs[i], findings, own));
      files[i]->commit();
      log::info("wrote {}", show(own.outputs[i]));
    }
    if (model.json) {
      print(to_line(as_json(findings)));
    } else {
      print(own.csv ? as_csv(findings) : as_text(findings));
    }
  });
}

}  // namespace kan::cli
