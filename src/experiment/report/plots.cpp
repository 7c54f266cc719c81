#include "experiment/report/plots.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "experiment/report/charts.hpp"

namespace kan::reporting {
namespace {

using Samples = std::vector<std::vector<double>>;

/// The same in every report.
int colour_of(std::string_view method) {
  constexpr std::array<std::string_view, 12> methods{"kan",   "ncl",        "one",  "ewc",
                                                     "hat",   "owm",        "srk",  "lsc",
                                                     "joint", "kan-random", "best", "analytic"};
  return static_cast<int>(std::ranges::find(methods, method) - methods.begin());
}

Series means_of(const std::string& method, const Samples& samples) {
  Series series{method, colour_of(method)};
  for (const auto& values : samples) series.values.push_back(cell_of(values).value);
  return series;
}

std::string figure(std::string_view title, std::string_view caption, const std::string& chart) {
  return fmt::format("<figure><figcaption><b>{}</b> {}</figcaption>{}</figure>\n",
                     escape_html(title), escape_html(caption), chart);
}

std::string section(std::string_view id, std::string_view title, const std::string& figures) {
  if (figures.empty()) return "";
  return fmt::format("<section id={}><h2>{}</h2><div class=figures>{}</div></section>\n", id, title,
                     figures);
}

std::string accrual(const Comparison& comparison) {
  std::vector<Series> series;
  for (const auto& [method, runs] : comparison.methods) {
    Samples samples(comparison.length);
    for (const RunResult& run : runs) {
      for (std::size_t i = 0; i < samples.size(); ++i) {
        if (!run.accuracy[i].empty()) samples[i].push_back(mean(run.accuracy[i]));
      }
    }
    series.push_back(means_of(method, samples));
  }
  return figure("Accuracy as tasks accrue.", "The mean test accuracy of the tasks learned so far.",
                line_chart(series, "tasks learned", "accuracy"));
}

std::string gain_over_one(const Comparison& comparison) {
  if (!comparison.methods.contains("one") || comparison.methods.size() == 1) return "";
  std::vector<Series> series;
  for (const auto& [method, runs] : comparison.methods) {
    if (method == "one") continue;
    Samples gains;
    for (const std::string& task : comparison.tasks) {
      const auto alone = Comparison::final_accuracies(comparison.methods.at("one"), task);
      auto& own = gains.emplace_back();
      if (!alone.empty()) own = Comparison::final_accuracies(runs, task);
      for (double& accuracy : own) accuracy -= mean(alone);
    }
    series.push_back(means_of(method, gains));
  }
  return figure("Gain over ONE.", "Each task's final accuracy, less that of a model of its own.",
                dot_chart(series, comparison.tasks, "gain in accuracy"));
}

std::string matrices(const Comparison& comparison) {
  double low = 1;
  double high = 0;
  for (const auto& entry : comparison.methods) {
    for (const auto& row : entry.second[0].accuracy) {
      for (const double accuracy : row)
        std::tie(low, high) = std::pair(std::min(low, accuracy), std::max(high, accuracy));
    }
  }
  std::string figures;
  for (const auto& [method, runs] : comparison.methods) {
    figures += figure(runs[0].identity.id.name() + ".",
                      "Test accuracy on the column's task after learning the row's.",
                      heat_map(runs[0].accuracy, runs[0].identity.task_names(), low, high));
  }
  return figures;
}

/// Each epoch's figure over all tasks and orders, by method and phase.
using Curves = std::map<std::pair<std::string, std::string>, Samples>;

Curves read_curves(const Collection& collection, const char* key) {
  Curves curves;
  for (std::size_t i = 0; i < collection.runs().size(); ++i) {
    const Path file = collection.places()[i] / "metrics.jsonl";
    const std::string text = exists(file) ? read_file(file) : "";
    for (const std::string_view line : split(text, '\n')) {
      const auto epoch = nlohmann::json::parse(line, nullptr, false);
      const auto has = [&](const char* name) {
        return epoch.contains(name) && epoch[name].is_number();
      };
      if (!has("epoch") || !has(key) || !epoch.contains("phase") || !epoch["phase"].is_string())
        continue;
      Samples& samples = curves[{collection.runs()[i].identity.id.method, epoch["phase"]}];
      const auto index = epoch["epoch"].get<std::size_t>() - 1;
      if (index == samples.size()) samples.emplace_back();
      if (index < samples.size()) samples[index].push_back(epoch[key]);
    }
  }
  return curves;
}

std::string learning_curves(const Collection& collection, const char* key,
                            const std::string& name) {
  std::vector<Series> series;
  for (auto& [owner, samples] : read_curves(collection, key)) {
    // Beyond that, the mean would speak only for the slow tasks.
    while (!samples.empty() && 2 * samples.back().size() < samples[0].size()) samples.pop_back();
    Series& one = series.emplace_back(means_of(owner.first, samples));
    one.dashed = owner.second == "ac";
    if (one.dashed) one.name += ", AC phase";
  }
  if (series.empty()) return "";
  return figure(name + ".",
                "The mean over tasks and orders, while half or more are still training.",
                line_chart(series, "epoch", ascii_lower(name)));
}

std::string masks(const Comparison& comparison) {
  struct Plot {
    std::vector<double> MaskFigures::* figure;
    const char *title, *caption, *unit;
    std::vector<Series> series = {};
  };
  std::array plots{
      Plot{&MaskFigures::open, "Open share.", "The units that each task uses.", "share of units"},
      Plot{&MaskFigures::changed, "Units changed.",
           "How many training (in KAN, the AC phase) moved from their random start.", "units"},
      Plot{&MaskFigures::free, "Free units.", "Those that no task has used so far.", "units"}};
  std::string overlaps;
  for (const auto& [method, runs] : comparison.methods) {
    if (runs[0].findings.masks.empty()) continue;
    std::vector<MaskFigures> all;
    for (const RunResult& run : runs) {
      if (!run.findings.masks.empty()) all.emplace_back(run.findings);
    }
    for (Plot& plot : plots) {
      Samples samples(comparison.length);
      for (const MaskFigures& run : all) {
        for (std::size_t i = 0; i < samples.size(); ++i)
          samples[i].push_back((run.*plot.figure)[i]);
      }
      plot.series.push_back(means_of(method, samples));
    }
    overlaps += figure("Overlap in " + runs[0].identity.id.name() + ".",
                       "Units that two tasks both use, as a share of those that either does.",
                       heat_map(all[0].overlap, runs[0].identity.task_names(), 0, 1));
  }
  if (overlaps.empty()) return "";
  std::string figures;
  for (const Plot& plot : plots) {
    figures += figure(plot.title, plot.caption, line_chart(plot.series, "task", plot.unit));
  }
  return figures + overlaps;
}

}  // namespace

std::string plots_html(const Comparison& comparison) {
  return section("transfer", "Transfer", accrual(comparison) + gain_over_one(comparison)) +
         section("matrices", "The R matrix", matrices(comparison)) +
         section("curves", "Learning curves",
                 learning_curves(comparison.collection, "dev_accuracy", "Dev accuracy") +
                     learning_curves(comparison.collection, "loss", "Training loss")) +
         section("mask-plots", "Masks, task by task", masks(comparison));
}

}  // namespace kan::reporting
