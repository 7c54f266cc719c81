#include "catalogue/settings.hpp"

#include "encoder/adapt_options.hpp"
#include "kernels/hardware.hpp"
#include "tables/task_source.hpp"

namespace kan {

Settings default_settings(const Options& more) {
  Settings settings(
      options_of<DataOptions, ReadOptions, TextOptions, TrainingOptions, HardwareOptions,
                 ExperimentOptions, JobOptions, AdaptOptions, AdaptFirstOptions>());
  for (const MethodEntry& method : method_catalogue()) settings.declare(method.options);
  settings.declare(more);
  return settings;
}

Settings with_recipe(Settings base, const std::string& method) {
  base.load(find_method(method).recipe, method);
  return base;
}

Settings settings_of(const StoredModel& model, const Path& origin, const Overrides& overrides) {
  const std::string& method = model.identity.id.method;
  const SpelledSettings recorded =
      find_method(method).recorded_settings(model.identity, origin).spelled();
  Settings base = default_settings();
  base.load(recorded, origin);
  base.set("experiment.methods", method, show(origin));

  Settings settings = overrides(base);
  if (std::ranges::count(settings.get<ExperimentOptions>().methods, method) == 0) {
    throw InputError(
        "{} is a {} model and cannot change its method; leave that out, or start another",
        show(origin), method);
  }
  const SpelledSettings now = settings.spelled();
  for (const Option& option : find_method(method).decisive_options()) {
    if (!option.limits.fixed || now.at(option.key) == recorded.at(option.key)) continue;
    throw InputError(
        "{} was built with {} = {}, which cannot become {}; leave that out, or start another",
        show(origin), option.key, recorded.at(option.key), now.at(option.key));
  }
  return settings;
}

}  // namespace kan
