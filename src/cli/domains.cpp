#include <fmt/ranges.h>

#include "cli/inputs.hpp"
#include "cli/record_stream.hpp"
#include "kan/core/text.hpp"
#include "kan/domains/benchmark.hpp"
#include "kan/domains/domain_model.hpp"
#include "kan/run/statistics.hpp"

namespace kan::cli {
namespace {

Json as_json(const std::vector<OpenResult>& results, const Settings& settings) {
  Json json{{"format", 1},
            {"repeats", results[0].figures.at("doc").size()},
            {"max_rows", settings.integer("domains.max_rows")},
            {"max_tokens", settings.integer("train.max_tokens")}};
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

int domains_train(const Job& job, const ModelArguments& model) {
  const Settings settings = agreed_settings(job, domain_settings(), model.settings);
  const Names names = train_domains(model.file, settings, job.world());
  return alone(job, [&] {
    print(fmt::format("{}: a {} model of {}\n", show(model.file), settings.text("domains.system"),
                      count_of(names.size(), "domain")));
  });
}

int domains_add(const Job& job, const ModelArguments& model, const Path& file) {
  return alone(job, [&] {
    const Names retrained =
        add_domain(model.file, model.task, file, overrides_from(model.settings));
    print(fmt::format("{}: added {}, and trained {} again{}{}\n", show(model.file), model.task,
                      count_of(retrained.size(), "similar domain"), retrained.empty() ? "" : ": ",
                      printable(fmt::format("{}", fmt::join(retrained, ", ")))));
  });
}

int domains_predict(const Job& job, const ModelArguments& model, const PredictArguments& predict) {
  return alone(job, [&] {
    DomainModel domains(model.file, overrides_from(model.settings));
    const auto answer = [&](std::span<const std::string> texts, std::span<Json> lines) {
      const std::vector<Verdict> verdicts = domains.recognise(texts);
      for (std::size_t i = 0; i < verdicts.size(); ++i) {
        const std::string_view nearest = domains.names()[verdicts[i].domain];
        lines[i].update({{"domain", verdicts[i].accepted ? nearest : unknown_domain},
                         {"nearest", nearest},
                         {"probability", rounded(verdicts[i].probability)}});
      }
    };
    answer_records(predict, ReadOptions(layer(domain_settings(), model.settings)),
                   {"domain", "nearest", "probability"}, answer);
  });
}

int domains_benchmark(const Job& job, const ModelArguments& model, const OpenArguments& open) {
  const Settings settings = agreed_settings(job, domain_settings(), model.settings);
  const auto results = benchmark_domains(settings, open.seen, open.repeats, open.out, job.world());
  return alone(job,
               [&] { print(model.json ? to_line(as_json(results, settings)) : as_text(results)); });
}

}  // namespace kan::cli
