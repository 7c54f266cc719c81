#include "cli/inputs.hpp"

#include "kan/data/embed.hpp"
#include "kan/data/synthetic.hpp"

namespace kan::cli {

Settings layer(Settings base, const SettingArguments& arguments) {
  for (const std::string& config : arguments.configs) base.load_file(config);
  for (const std::string& assignment : arguments.assignments) base.assign(assignment);
  for (const auto& [flag, key, value] : arguments.flags) {
    // An unset shell variable must not turn real training into the demonstration.
    if (value.empty()) throw InputError("{} is empty; give it a value or leave it out", flag);
    base.set(key, value, flag);
  }
  return base;
}

Settings agreed_settings(const Job& job, Settings base, const SettingArguments& arguments) {
  together(job.world(), [&] {
    job.require_connected();
    base = layer(base, arguments);
  });
  return base;
}

Overrides overrides_from(const SettingArguments& arguments) {
  return [&arguments](Settings base) { return layer(std::move(base), arguments); };
}

bool is_synthetic(const Settings& settings) {
  const bool has_tasks = !settings.path("data.dir").empty();
  if (has_tasks == settings.path("data.vectors").empty()) {
    throw InputError(
        "{} is missing: real data needs both --data DIR and --vectors FILE. launch/fetch-data.sh "
        "gets the paper's",
        has_tasks ? "--vectors" : "--data");
  }
  return !has_tasks;
}

TaskSources open_tasks(const Settings& settings) {
  return is_synthetic(settings) ? synthetic_tasks()
                                : find_tasks(settings.path("data.dir"), ReadOptions(settings));
}

Names names_of(const TaskSources& sources) {
  Names names;
  for (const auto& source : sources) names.push_back(source.first);
  return names;
}

Corpus open_corpus(const Settings& settings, const TaskSources& sources,
                   const std::set<std::string>& names) {
  const auto vectors =
      is_synthetic(settings) ? synthetic_vectors() : open_vectors(settings.path("data.vectors"));
  return load_corpus(sources, names, *vectors,
                     {cut_for(settings), settings.flag("data.drop_leaked")});
}

Resources available_resources(const Settings& settings, const Device& device, const Comm& world) {
  Resources resources{.ranks = world.size(),
                      .group_size = settings.integer("run.group_size"),
                      .runs_per_rank = settings.integer("run.runs_per_rank")};
  device.advise(resources);
  return resources;
}

}  // namespace kan::cli
