// What goes into each table.
#include <algorithm>
#include <array>

#include "experiment/report/comparison.hpp"
#include "experiment/report/published.hpp"

namespace kan::reporting {
namespace {

void define(Table& table, const Metric& one) {
  table.definitions.emplace_back(one.heading, one.definition);
}

void define_marks(Table& table) {
  const auto any_has = [&](std::optional<double> Cell::* part) {
    return std::ranges::any_of(table.rows, [&](const Row& row) {
      return std::ranges::any_of(row.cells,
                                 [&](const Cell& cell) { return (cell.*part).has_value(); });
    });
  };
  if (any_has(&Cell::margin)) {
    table.definitions.emplace_back("±",
                                   "95% confidence interval of the mean over orders (Student's t)");
  }
  for (const Row& row : table.rows) {
    if (std::ranges::none_of(row.cells, &Cell::is_too_unsure)) continue;
    table.definitions.emplace_back("± ?", "too few orders for an interval that says anything");
    break;
  }
  if (any_has(&Cell::paper)) table.definitions.emplace_back("[ ]", "the paper's figure");
}

std::string marked(const Comparison& comparison, const std::string& method) {
  const auto& unfinished = comparison.collection.unfinished();
  if (!unfinished.contains(method)) return method;
  return fmt::format("{} ({} unfinished)", method, unfinished.at(method));
}

const Runs& most_runs(const Comparison& comparison) {
  return std::ranges::max_element(
             comparison.methods, {},
             [](const auto& method) { return metric("majority").values(method.second).size(); })
      ->second;
}

/// The figures that LSC and best measure besides their R.
void add_variant_rows(Table& table, const Runs& runs) {
  constexpr std::array variants{
      std::array{
          "each_task_last", "lsc, each task last",
          "as the paper scores LSC, with all other tasks as the past; it reads whole reviews"},
      std::array{"own_counts", "naive Bayes, own", "LSC's base model, on the task's counts alone"},
      std::array{"past_counts", "naive Bayes, past", "on the other tasks' counts alone"},
      std::array{"pooled_counts", "naive Bayes, pooled", "on both, which is where LSC starts"},
      std::array{"gru_alone", "best, GRU alone", "one of the two parts whose logits best adds"},
      std::array{"ngrams_alone", "best, n-grams alone", "the other"}};
  for (const auto& [key, name, definition] : variants) {
    std::vector<double> values;
    for (const RunResult& run : runs) {
      if (run.findings.scores.contains(key)) values.push_back(run.findings.scores.at(key));
    }
    if (values.empty()) continue;
    const auto paper =
        key == variants[0][0] ? published::overall("lsc", "all_tasks") : std::nullopt;
    table.rows.push_back({name, {{values.size()}, cell_of(values, paper), {}, {}}});
    table.definitions.emplace_back(name, definition);
  }
}

void add_alone_row(Table& table, const std::string& method, const Runs& runs) {
  std::vector<double> values;
  for (const RunResult& run : runs) {
    if (run.findings.scores.contains("alone")) values.push_back(run.findings.scores.at("alone"));
  }
  if (values.empty()) return;
  table.rows.push_back({method + ", alone", {{values.size()}, cell_of(values), {}, {}}});
  table.definitions.emplace_back(
      method + ", alone", "the same method on each task by itself; the gap is what transfer gains");
}

Table overall_table(const Comparison& comparison) {
  const auto& methods = comparison.methods;
  Table table{
      "table1",
      "Table 1: accuracy after the last task",
      "method",
      {{"orders", Notation::whole}, {"all tasks"}, {"last task"}, {"p", Notation::p_value}}};
  for (const char* key : {"all_tasks", "last_task"}) define(table, metric(key));
  table.definitions.emplace_back("p",
                                 "paired t-test of all tasks against kan, over the orders that "
                                 "both have; - if they are too few");
  for (const auto& [method, runs] : methods) {
    Row& row = table.rows.emplace_back(Row{marked(comparison, method), {{runs.size()}}});
    for (const char* key : {"all_tasks", "last_task"}) {
      row.cells.push_back(cell_of(metric(key).values(runs), published::overall(method, key)));
    }
    row.cells.push_back(
        {.value = methods.contains("kan") ? p_value(methods.at("kan"), runs) : std::nullopt,
         .paper = published::overall(method, "p_value")});
    // The paper's figure for LSC belongs to the kinder protocol below.
    if (method == "lsc") row.cells[1].paper = row.cells[3].paper = std::nullopt;
    add_variant_rows(table, runs);
    add_alone_row(table, method, runs);
  }
  for (const auto& [method, count] : comparison.collection.unfinished()) {
    if (!methods.contains(method))
      table.rows.push_back({marked(comparison, method), {{0}, {}, {}, {}}});
  }

  table.rows.push_back(
      {"majority", {{}, cell_of(metric("majority").values(most_runs(comparison))), {}, {}}});
  define(table, metric("majority"));
  return table;
}

Table measures_table(const Comparison& comparison) {
  constexpr std::array measures{
      std::pair{"macro_f1", Notation::share}, std::pair{"bwt", Notation::share},
      std::pair{"forgetting", Notation::share}, std::pair{"parameters", Notation::millions},
      std::pair{"minutes", Notation::whole}};
  Table table{"measures", "Further measures", "method"};
  for (const auto& [key, notation] : measures)
    table.columns.push_back({metric(key).heading, notation});
  for (const auto& [method, runs] : comparison.methods) {
    Row& row = table.rows.emplace_back(Row{marked(comparison, method)});
    for (const auto& [key, notation] : measures) {
      row.cells.push_back(cell_of(metric(key).values(runs), published::overall(method, key)));
    }
  }
  for (const auto& [key, notation] : measures) define(table, metric(key));
  table.definitions[1].second =
      "backward transfer: mean change in a task between being learned and the end";
  return table;
}

Table task_table(const Comparison& comparison) {
  Table table{"table2", "Table 2: accuracy on each task", "task"};
  table.definitions = {
      {"accuracy", "on the task's test split after the last task, as a mean over orders"}};
  for (const auto& entry : comparison.methods) table.columns.push_back({entry.first});
  for (const std::string& task : comparison.tasks) {
    Row& row = table.rows.emplace_back(Row{task});
    for (const auto& [method, runs] : comparison.methods) {
      row.cells.push_back(
          cell_of(Comparison::final_accuracies(runs, task), published::on_task(method, task)));
    }
  }
  return table;
}

Table transfer_table(const Comparison& comparison) {
  constexpr std::size_t stride = 6;
  Table table{"table3", "Table 3: forward and backward transfer", "method"};
  table.definitions = {
      {"forward",
       "mean accuracy of the tasks so far, each when it was learned; read it against the same "
       "method alone, which is one for kan and ncl, and which experiment.alone measures for any"},
      {"backward", "their mean accuracy after all of them; read it against forward"}};
  std::vector<std::size_t> stages;
  for (std::size_t k = stride; k < comparison.length; k += stride) stages.push_back(k);
  stages.push_back(comparison.length);
  for (const std::size_t k : stages) table.columns.push_back({fmt::format("after {}", k)});

  for (const auto& [method, runs] : comparison.methods) {
    for (const bool forward : {true, false}) {
      if (!has_every_row(runs[0].accuracy)) continue;
      Row& row = table.rows.emplace_back(Row{method + (forward ? " forward" : " backward")});
      for (const std::size_t k : stages) {
        std::vector<double> values(runs.size());
        std::ranges::transform(runs, values.begin(), [&](const RunResult& run) {
          return (forward ? forward_accuracy : backward_accuracy)(run.accuracy, k);
        });
        row.cells.push_back(cell_of(values, published::after(method, k, forward)));
      }
    }
  }
  return table;
}

Table mask_table(const Comparison& comparison) {
  Table table{"masks",
              "Masks",
              "method",
              {{"open"},
               {"overlap"},
               {"changed", Notation::tenths},
               {"most changed", Notation::whole},
               {"free", Notation::whole}}};
  table.definitions = {
      {"open", "share of the units that a task uses; like the next three, from the second task on"},
      {"overlap", "units that two tasks both use, as a share of those that either does"},
      {"changed", "units of a task's mask that training moved from their random start"},
      {"most changed", "the same, for the task where it moved most"},
      {"free", "units that no task uses at the end"}};
  for (const auto& [method, runs] : comparison.methods) {
    std::array<std::vector<double>, 5> figures;
    for (const RunResult& run : runs) {
      if (run.findings.masks.size() < 2) continue;
      const MaskFigures masks(run.findings);
      std::vector<double> overlaps;
      for (const auto& row : std::span(masks.overlap).subspan(1)) {
        overlaps.insert(overlaps.end(), row.begin() + 1, row.end());
      }
      figures[0].push_back(mean(std::span(masks.open).subspan(1)));
      if (!overlaps.empty()) figures[1].push_back(mean(overlaps));
      figures[2].push_back(mean(std::span(masks.changed).subspan(1)));
      figures[3].push_back(std::ranges::max(std::span(masks.changed).subspan(1)));
      figures[4].push_back(masks.free.back());
    }
    if (figures[0].empty()) continue;
    table.rows.push_back({method,
                          {cell_of(figures[0]),
                           cell_of(figures[1]),
                           cell_of(figures[2]),
                           {std::ranges::max(figures[3])},
                           cell_of(figures[4])}});
  }
  return table;
}

}  // namespace

std::vector<Table> make_tables(const Comparison& comparison) {
  std::vector<Table> tables{overall_table(comparison), measures_table(comparison),
                            task_table(comparison), transfer_table(comparison),
                            mask_table(comparison)};
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  for (Table& table : tables) {
    for (Row& row : table.rows) {
      for (Cell& cell : row.cells)
        cell.paper = comparison.on_papers_corpus ? cell.paper : std::nullopt;
    }
    define_marks(table);
  }
  return tables;
}

}  // namespace kan::reporting
