#include "experiment/results.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "experiment/or_null.hpp"
#include "experiment/statistics.hpp"

namespace kan {
namespace {

using Json = nlohmann::ordered_json;
using Figure = std::optional<double>;

Figure all_tasks(const RunResult& run) { return mean(run.accuracy.back()); }

Figure mean_if_any(const std::vector<double>& values) {
  return values.empty() ? Figure() : mean(values);
}

template <double (*Of)(const AccuracyMatrix&)>
Figure from_every_row(const RunResult& run) {
  return has_every_row(run.accuracy) ? Of(run.accuracy) : Figure();
}

double forward_at_end(const AccuracyMatrix& rows) { return forward_accuracy(rows, rows.size()); }

constexpr std::array metrics{
    Metric{"all_tasks", "all tasks",
           "mean test accuracy after the last task (the paper's Backward)", all_tasks},
    Metric{"last_task", "last task", "test accuracy on the last task",
           [](const RunResult& run) { return Figure(run.accuracy.back().back()); }},
    Metric{"forward", "forward", "mean test accuracy on each task when it had just been learned",
           from_every_row<forward_at_end>},
    Metric{"bwt", "BWT", "mean change in an earlier task between then and the end",
           from_every_row<backward_transfer>},
    Metric{"forgetting", "forgetting", "mean fall of an earlier task from its best",
           from_every_row<forgetting>},
    Metric{"macro_f1", "macro-F1", "mean of the classes' F1 after the last task, over the tasks",
           [](const RunResult& run) { return mean_if_any(run.findings.macro_f1); }},
    Metric{"majority", "majority", "always answers a task's most common training class",
           [](const RunResult& run) { return mean_if_any(run.findings.majority); }},
    Metric{"parameters", "parameters", "values that training adjusts; the word vectors are frozen",
           [](const RunResult& run) {
             const auto count = static_cast<double>(run.findings.parameters);
             return count > 0 ? count : Figure();
           }},
    Metric{"minutes", "minutes", "wall-clock time of a run, on whatever its group had",
           [](const RunResult& run) { return Figure(run.seconds.total / 60); }}};

constexpr auto closing_metrics = std::span(metrics).first<5>();

Json summary_of(const Runs& runs) {
  Json summary{{"sequences", runs.size()}};
  Json margins = Json::object();
  for (const Metric& one : metrics) {
    // Time is in each run; the summary is the same on any machine.
    if (&one == &metric("minutes")) continue;
    summary[one.key] = or_null(mean_if_any(one.values(runs)));
    margins[one.key] = or_null(confidence_margin(one.values(runs)));
  }
  summary["ci95"] = margins;
  return summary;
}

Json as_json(const RunResult& run) {
  Json json{{"method", run.identity.id.method},
            {"sequence", run.identity.id.sequence},
            {"order", run.identity.task_names()},
            {"accuracy", run.accuracy},
            {"seconds",
             {{"training", run.seconds.training},
              {"evaluation", run.seconds.evaluation},
              {"checkpoints", run.seconds.checkpoints},
              {"total", run.seconds.total}}},
            {"macro_f1", run.findings.macro_f1}};
  if (!run.grus.empty()) json["grus"] = run.grus;
  if (!run.findings.masks.empty()) json["changed_units"] = run.findings.changed_units;
  if (!run.findings.scores.empty()) json["scores"] = run.findings.scores;
  return json;
}

}  // namespace

std::map<std::string, Runs> by_method(Runs runs) {
  std::ranges::sort(runs, {}, [](const RunResult& run) { return run.identity.id; });
  std::map<std::string, Runs> methods;
  for (RunResult& run : runs) methods[run.identity.id.method].push_back(std::move(run));
  return methods;
}

std::vector<double> Metric::values(const Runs& runs) const {
  std::vector<double> found;
  for (const RunResult& run : runs) {
    if (const Figure value = of(run)) found.push_back(*value);
  }
  return found;
}

const Metric& metric(std::string_view key) {
  return metrics.at(std::ranges::find(metrics, key, &Metric::key) - metrics.begin());
}

Figure p_value(const Runs& one, const Runs& other) {
  std::vector<double> differences;
  for (const RunResult& run : one) {
    const auto pair = std::ranges::find(other, run.identity.id.sequence, [](const RunResult& any) {
      return any.identity.id.sequence;
    });
    if (pair == other.end()) continue;
    differences.push_back(mean(run.accuracy.back()) - mean(pair->accuracy.back()));
  }
  return paired_t_test(differences);
}

std::string results_json(Runs runs) {
  Json json{{"format", 1},
            {"synthetic", runs.at(0).identity.synthetic},
            {"summary", Json::object()},
            {"runs", Json::array()}};
  const auto methods = by_method(std::move(runs));
  for (const auto& [method, own] : methods) {
    Json& summary = json["summary"][method] = summary_of(own);
    summary["p_value"] =
        or_null(methods.contains("kan") ? p_value(methods.at("kan"), own) : Figure());
    for (const RunResult& run : own) json["runs"].push_back(as_json(run));
  }
  return json.dump(1) + "\n";
}

std::string results_table(Runs runs) {
  const RunIdentity sample = runs.at(0).identity;
  std::vector<Names> rows{{"method", "sequences"}};
  std::vector<Names> legend;
  for (const Metric& one : closing_metrics) {
    rows[0].emplace_back(one.heading);
    legend.push_back({one.heading, one.definition});
  }
  bool has_spread = false;
  for (const auto& [method, own] : by_method(std::move(runs))) {
    Names& row = rows.emplace_back(Names{method, std::to_string(own.size())});
    for (const Metric& one : closing_metrics) {
      const std::vector<double> values = one.values(own);
      row.push_back(values.empty() ? "-" : fmt::format("{:.4f}", mean(values)));
      if (const auto spread = standard_deviation(values))
        row.back() += fmt::format(" ±{:.3f}", *spread);
    }
    has_spread |= own.size() > 1;
  }
  if (has_spread) legend.push_back({"±", "standard deviation over the sequences"});
  return fmt::format(
      "Results on {}{}\n\n{}\n{}", count_of(sample.tasks.size(), "task"),
      sample.synthetic ? " of SYNTHETIC data, which say nothing of real reviews" : "",
      format_table(rows), format_table(legend, 2));
}

}  // namespace kan
