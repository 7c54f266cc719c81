#include "kan/run/results.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "kan/core/text.hpp"

namespace kan {
namespace {

struct Metric {
  const char* key;
  const char* heading;
  const char* definition;
  double (*of)(const AccuracyMatrix&);
};

constexpr std::array metrics{
    Metric{"all_tasks", "all tasks",
           "mean test accuracy after the last task (the paper's Backward)",
           [](const AccuracyMatrix& r) { return backward_accuracy(r, r.size()); }},
    Metric{"last_task", "last task", "test accuracy on the last task",
           [](const AccuracyMatrix& r) { return r.back().back(); }},
    Metric{"forward", "forward", "mean test accuracy on each task when it had just been learned",
           [](const AccuracyMatrix& r) { return forward_accuracy(r, r.size()); }},
    Metric{"bwt", "BWT", "mean change in an earlier task between then and the end",
           backward_transfer},
    Metric{"forgetting", "forgetting", "mean fall of an earlier task from its best", forgetting}};

std::map<std::string, std::vector<RunResult>> by_method(std::vector<RunResult> runs) {
  std::ranges::sort(runs, {}, [](const RunResult& run) { return run.identity.id; });
  std::map<std::string, std::vector<RunResult>> methods;
  for (RunResult& run : runs) methods[run.identity.id.method].push_back(std::move(run));
  return methods;
}

std::vector<double> values_of(const Metric& metric, const std::vector<RunResult>& runs) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), metric.of, &RunResult::accuracy);
  return values;
}

double standard_deviation(const std::vector<double>& values) {
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

}  // namespace

std::string results_json(std::vector<RunResult> runs) {
  using Json = nlohmann::ordered_json;
  Json json{{"format", 1},
            {"synthetic", runs.at(0).identity.synthetic},
            {"summary", Json::object()},
            {"runs", Json::array()}};
  for (const auto& [method, own] : by_method(std::move(runs))) {
    json["summary"][method]["sequences"] = own.size();
    for (const Metric& metric : metrics) {
      json["summary"][method][metric.key] = mean(values_of(metric, own));
    }
    for (const auto& [identity, accuracy, seconds] : own) {
      Names order;
      for (const TaskRecord& task : identity.tasks) order.push_back(task.name);
      json["runs"].push_back({{"method", method},
                              {"sequence", identity.id.sequence},
                              {"order", order},
                              {"accuracy", accuracy},
                              {"seconds",
                               {{"training", seconds.training},
                                {"evaluation", seconds.evaluation},
                                {"checkpoints", seconds.checkpoints},
                                {"total", seconds.total}}}});
    }
  }
  return json.dump(1) + "\n";
}

std::string results_table(std::vector<RunResult> runs) {
  const RunIdentity sample = runs.at(0).identity;
  std::vector<std::vector<std::string>> rows{{"method", "sequences"}};
  std::vector<std::vector<std::string>> legend;
  for (const Metric& metric : metrics) {
    rows[0].emplace_back(metric.heading);
    legend.push_back({metric.heading, metric.definition});
  }
  for (const auto& [method, own] : by_method(std::move(runs))) {
    auto& row = rows.emplace_back(std::vector{method, std::to_string(own.size())});
    for (const Metric& metric : metrics) {
      const std::vector<double> values = values_of(metric, own);
      row.push_back(fmt::format("{:.4f}", mean(values)));
      if (own.size() > 1) row.back() += fmt::format(" ±{:.3f}", standard_deviation(values));
    }
  }
  if (rows.back()[2].find("±") != std::string::npos) {
    legend.push_back({"±", "standard deviation over the sequences"});
  }
  return fmt::format(
      "Results on {}{}\n\n{}\n{}", count_of(sample.tasks.size(), "task"),
      sample.synthetic ? " of SYNTHETIC data, which say nothing of real reviews" : "",
      format_table(rows), format_table(legend, 2));
}

}  // namespace kan
