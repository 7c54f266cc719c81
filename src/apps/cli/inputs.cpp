#include "apps/cli/inputs.hpp"

#include "apps/cli/config_text.hpp"
#include "base/log.hpp"
#include "tables/record_reader.hpp"

namespace kan::cli {
Settings layer(Settings base, const SettingArguments& arguments) {
  for (const std::string& config : arguments.configs) base.load_toml(config_text(config), config);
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

Overrides answering_overrides(const SettingArguments& arguments) {
  return [&arguments](Settings base) {
    base.assign("run.device=cpu");
    return layer(std::move(base), arguments);
  };
}

std::shared_ptr<const Pretrained> pretrained_of(const Settings& settings) {
  return std::make_shared<Pretrained>(settings.get<DataOptions>().encoder,
                                      settings.get<EncoderOptions>());
}

void choose_aspect_column(const TaskRecord& task, const Path& input, ReadOptions& reading) {
  if (!task.of_aspects || !reading.aspect_column.empty()) return;
  ReadOptions with_aspects = reading;
  with_aspects.aspect_column = "aspect";
  try {
    // A pipe cannot be read twice.
    const auto first = is_regular_file(input)
                           ? RecordReader(input, with_aspects, Purpose::prediction).next()
                           : std::nullopt;
    if (first && first->fault.empty()) reading = with_aspects;
  } catch (const InputError& error) {
    log::detail("{}", error.what());
  }
  if (!reading.aspect_column.empty()) return;
  log::warn("{} learned from aspects; without --aspect-column it judges whole reviews",
            quote(task.name));
}

DomainModel open_domains(const Path& path, const SettingArguments& arguments) {
  return DomainModel(path, answering_overrides(arguments));
}

}  // namespace kan::cli
