#include "experiment/report/comparison.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "experiment/report/published.hpp"

namespace kan::reporting {
namespace {

Names departures_of(const Comparison& comparison, const Settings& paper) {
  Names found;
  if (comparison.synthetic)
    found.emplace_back("the data are SYNTHETIC, and say nothing of real reviews");
  if (!comparison.on_papers_corpus) return found;
  if (comparison.length != published::tasks) {
    found.push_back(
        fmt::format("{}, not {}", count_of(comparison.length, "task"), published::tasks));
  }
  std::size_t orders = published::orders;
  std::map<std::string, std::map<std::string, Names>> settings;  // the methods, by key and value
  for (const auto& [method, runs] : comparison.methods) {
    std::set<Names> distinct;
    for (const RunResult& run : runs) distinct.insert(run.identity.task_names());
    orders = std::min(orders, distinct.size());
    for (const auto& [key, value] : runs[0].identity.settings)
      settings[key][value].push_back(method);
  }
  if (orders < published::orders) {
    found.push_back(
        fmt::format("as few as {}, not {}", count_of(orders, "order"), published::orders));
  }
  const SpelledSettings papers = paper.spelled();
  for (const auto& [key, values] : settings) {
    if (key == "experiment.seed" || key.starts_with("encoder.") || !papers.contains(key)) continue;
    for (const auto& [value, methods] : values) {
      if (value == papers.at(key)) continue;
      const std::string whose =
          values.size() == 1 ? "" : fmt::format(", for {}", fmt::join(methods, " and "));
      found.push_back(
          printable(fmt::format("{} = {}, not {}{}", key, value, papers.at(key), whose)));
    }
  }
  return found;
}

}  // namespace

Comparison::Comparison(const Collection& runs, const Settings& paper)
    : collection(runs),
      methods(by_method(runs.runs())),
      length(runs.runs().at(0).identity.tasks.size()),
      synthetic(runs.runs()[0].identity.synthetic) {
  std::set<std::string> names;
  for (const RunResult& run : runs.runs()) {
    for (const TaskRecord& task : run.identity.tasks) names.insert(task.name);
  }
  tasks.assign(names.begin(), names.end());
  on_papers_corpus = std::ranges::all_of(runs.runs(), [](const RunResult& run) {
    return std::ranges::all_of(run.identity.tasks, [](const TaskRecord& task) {
      // A client may well have a category called Books.
      return published::on_task("kan", task.name) && task.classes == Names{"-1", "1"};
    });
  });
  departures = departures_of(*this, paper);
}

std::vector<double> Comparison::final_accuracies(const Runs& runs, const std::string& task) {
  std::vector<double> found;
  for (const RunResult& run : runs) {
    const auto& order = run.identity.tasks;
    const std::size_t index = std::ranges::find(order, task, &TaskRecord::name) - order.begin();
    if (index < order.size()) found.push_back(run.accuracy.back()[index]);
  }
  return found;
}

MaskFigures::MaskFigures(const Findings& findings)
    : changed(findings.changed_units.begin(), findings.changed_units.end()) {
  std::string used(findings.masks.at(0).size(), '0');
  for (const std::string& mask : findings.masks) {
    const auto units = static_cast<double>(mask.size());
    open.push_back(static_cast<double>(std::ranges::count(mask, '1')) / units);
    std::ranges::transform(used, mask, used.begin(),
                           [](char one, char other) { return std::max(one, other); });
    free.push_back(static_cast<double>(std::ranges::count(used, '0')));
    auto& row = overlap.emplace_back();
    for (const std::string& earlier : std::span(findings.masks).first(overlap.size() - 1)) {
      double both = 0;
      double either = 0;
      for (std::size_t unit = 0; unit < mask.size(); ++unit) {
        both += mask[unit] == '1' && earlier[unit] == '1' ? 1 : 0;
        either += mask[unit] == '1' || earlier[unit] == '1' ? 1 : 0;
      }
      row.push_back(both / std::max(either, 1.0));
    }
  }
}

}  // namespace kan::reporting
