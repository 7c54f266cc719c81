#include "api/insights.hpp"
#include <algorithm>
#include <array>
#include "base/log.hpp"
#include "comm/cores.hpp"
#include "insights/study.hpp"
#include "tables/writer.hpp"

namespace kan::api {

namespace {

/// Aspects are judged by a task of aspects, if one is named or is the only task.
int task_for(const Predictor& predictor, const std::string& name) {
  const auto& tasks = predictor.model().identity.tasks;
  const bool has_choice = std::ranges::any_of(tasks, &TaskRecord::of_aspects);
  return name.empty() && !has_choice ? 0 : predictor.task_index(name);
}

std::string spelled_for(const Path& output, const insights::Findings& findings,
                        const InsightRequest& request) {
  const std::string extension = ascii_lower(output.extension().string());
  if (extension == ".json") return to_line(as_json(findings));
  if (extension == ".csv") return as_csv(findings);
  return as_page(findings, show_input(request.input.filename()), request.by);
}

void require_known_kind(const Path& output) {
  constexpr std::array known{"", ".html", ".htm", ".json", ".csv"};
  if (std::ranges::count(known, ascii_lower(output.extension().string())) == 0)
    throw InputError("{}: insights writes .html, .json and .csv; give `output` one of those",
                     show(output));
}

insights::DateOrder date_order_named(const std::string& name) {
  using insights::DateOrder;
  if (name.empty()) return DateOrder::automatic;
  if (name == "day-first") return DateOrder::day_first;
  if (name == "month-first") return DateOrder::month_first;
  throw InputError("`date_order` is {}; give day-first or month-first", quote(name));
}

}  // namespace

insights::Findings find_insights(const InsightRequest& request, const Overrides& overrides,
                                 Comm& world) {
  world.set_deadline(no_deadline);
  const int share = default_threads(world);
  std::unique_ptr<const Predictor> predictor;
  std::vector<std::unique_ptr<PendingFile>> files;
  insights::Source source{request.input};
  int task = 0;
  together(world, [&] {
    for (const Path& output : request.outputs) require_known_kind(output);
    source.order = date_order_named(request.date_order);
    predictor = open(request.model, [&](Settings base) {
      if (world.size() > 1) base.assign(fmt::format("run.threads={}", share));
      return overrides(std::move(base));
    });
    task = task_for(*predictor, request.task);
    source.reading = predictor->settings().get<ReadOptions>();
    if (!source.reading.aspect_column.empty())
      throw InputError(
          "insights finds the aspects itself; leave out `data.aspect_column`, and name your own in "
          "`data.aspect_list`");
    if (!world.leads()) return;
    for (const Path& output : request.outputs) files.push_back(open_output(output, request.input));
  });
  source.reading.finds_date = true;
  source.reading.date_column = request.date_column;
  source.reading.group_column = request.by;
  if (request.records) source.records = &*request.records;

  insights::Findings findings = insights::study(source, *predictor, task, world);
  together(world, [&] {
    for (const std::string& warning : findings.warnings) log::warn("{}", warning);
    for (std::size_t i = 0; i < files.size(); ++i) {
      files[i]->write(spelled_for(request.outputs[i], findings, request));
      files[i]->commit();
      log::info("wrote {}", show(request.outputs[i]));
    }
  });
  return findings;
}

}  // namespace kan::api
