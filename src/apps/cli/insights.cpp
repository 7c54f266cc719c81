#include "api/insights.hpp"
#include "apps/cli/inputs.hpp"

namespace kan::cli {

int report_insights(const Job& job, const ModelArguments& model, const InsightArguments& own) {
  together(job.world(), [&] { job.require_connected(); });
  const insights::Findings findings =
      api::find_insights({.model = model.file.empty() ? "starter" : model.file,
                          .task = model.task,
                          .input = own.input,
                          .by = own.by,
                          .date_column = own.date_column,
                          .date_order = own.date_order,
                          .outputs = {own.outputs.begin(), own.outputs.end()},
                          .themes = own.themes,
                          .keep = own.keep,
                          .title = own.title,
                          .since = own.since,
                          .until = own.until,
                          .compare = own.compare},
                         overrides_from(model.settings), job.world());
  return alone(job, [&] {
    if (model.json) {
      print(to_line(as_json(findings)));
    } else {
      print(own.csv ? as_csv(findings) : as_text(findings));
    }
  });
}

}  // namespace kan::cli
