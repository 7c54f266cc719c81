#include <fmt/ranges.h>

#include "apps/cli/inputs.hpp"
#include "apps/cli/torch/commands.hpp"
#include "base/json.hpp"
#include "base/mean.hpp"
#include "base/text.hpp"
#include "experiment/statistics.hpp"
#include "papers/domains/torch/benchmark.hpp"
#include "papers/domains/train.hpp"

namespace kan::cli {
namespace {

Json as_json(const std::vector<OpenResult>& results, const Settings& settings) {
  Json json{{"format", 1},
            {"repeats", results[0].figures.at("doc").size()},
            {"max_rows", settings.get<DomainOptions>().max_rows},
            {"max_tokens", settings.get<TextOptions>().max_tokens}};
  std::map<std::string, std::vector<double>> overall;
  for (const auto& [share, seen, figures] : results) {
    Json& one = json["by_seen"].emplace_back(Json{{"seen", share}, {"domains", seen}});
    for (const auto& [name, values] : figures) {
      const bool is_score = std::ranges::count(open_systems, name) > 0;
      (is_score ? one["macro_f1"] : one)[name] = mean(values);
      if (is_score) overall[name].push_back(mean(values));
    }
    one["trials"] = figures;
  }
  for (const std::string& system : open_systems) json["macro_f1"][system] = mean(overall[system]);
  return json;
}

std::string as_text(const std::vector<OpenResult>& results) {
  std::vector<Names> rows{{"seen", "domains"}};
  rows[0].insert(rows[0].end(), open_systems.begin(), open_systems.end());
  rows[0].insert(rows[0].end(), {"retrained", "adding", "rebuilding"});
  for (const auto& [share, seen, figures] : results) {
    Names& row = rows.emplace_back(Names{fmt::format("{:g}%", 100 * share), std::to_string(seen)});
    for (const std::string& system : open_systems) {
      row.push_back(fmt::format("{:.3f}", mean(figures.at(system))));
      if (const auto spread = standard_deviation(figures.at(system)))
        row.back() += fmt::format(" ±{:.3f}", *spread);
    }
    row.push_back(fmt::format("{:.1f}", mean(figures.at("retrained"))));
    for (const char* time : {"add_seconds", "rebuild_seconds"})
      row.push_back(fmt::format("{:.2f}s", mean(figures.at(time))));
  }
  return format_table(rows) +
         "\nFigures are macro-F1 over the seen domains and 'rejected', with the deviation over "
         "repeats.\n"
         "The last three are for adding the last domain to the rest, against training all of CBS "
         "again.\n";
}

}  // namespace

int compare_domain_systems(const Job& job, const ModelArguments& model, const OpenArguments& open) {
  const Settings settings = agreed_settings(job, domain_settings(), model.settings);
  const auto results = benchmark_domains(settings, open.seen, open.repeats, open.out, job.world());
  return alone(job,
               [&] { print(model.json ? to_line(as_json(results, settings)) : as_text(results)); });
}

}  // namespace kan::cli
