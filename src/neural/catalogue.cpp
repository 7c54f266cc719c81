#include "kan/neural/catalogue.hpp"

#include <algorithm>

#include "kan/classic/lsc.hpp"
#include "kan/core/error.hpp"
#include "kan/data/read_options.hpp"
#include "kan/neural/device.hpp"
#include "kan/run/experiment.hpp"
#include "neural/learner.hpp"
#include "neural/methods/entries.hpp"

namespace kan {
namespace {

MethodEntry lsc_entry() {
  return {.name = "lsc",
          .cost = 0.02,
          .options = lsc_options(),
          .assemble = [](const Settings& settings, const std::shared_ptr<Engine>& engine) {
            return make_lsc(settings, group_of(*engine));
          }};
}

}  // namespace

const std::vector<MethodEntry>& method_catalogue() {
  static const std::vector<MethodEntry> entries{
      kan_entry(), ncl_entry(), one_entry(),   ewc_entry(),        hat_entry(), owm_entry(),
      srk_entry(), lsc_entry(), joint_entry(), kan_random_entry(), best_entry()};
  return entries;
}

const MethodEntry& find_method(const std::string& name) {
  const auto found = std::ranges::find(method_catalogue(), name, &MethodEntry::name);
  if (found == method_catalogue().end()) {
    throw InputError("there is no method {}; a newer kan_dist may have it", quote(name));
  }
  return *found;
}

std::unique_ptr<Learner> make_learner(const std::string& method, const Settings& settings,
                                      const std::shared_ptr<Engine>& engine) {
  const MethodEntry& entry = find_method(method);
  if (entry.assemble != nullptr) return entry.assemble(settings, engine);
  return make_neural_learner(entry.make, settings, engine);
}

Settings default_settings(const std::vector<Option>& more) {
  std::vector<Option> options = experiment_options();
  std::ranges::copy(more, std::back_inserter(options));
  std::ranges::copy(reading_options(), std::back_inserter(options));
  std::ranges::copy(neural_options(), std::back_inserter(options));
  Option methods{"experiment.methods", Names{"kan"}, "the methods to train"};
  for (const MethodEntry& method : method_catalogue()) {
    methods.choices.push_back(method.name);
    std::ranges::copy(method.options, std::back_inserter(options));
  }
  options.push_back(methods);
  return Settings(options);
}

std::map<std::string, std::string> decisive_settings(const Settings& settings,
                                                     const std::string& method) {
  const std::vector<Option>& own = find_method(method).options;
  std::map<std::string, std::string> decisive;
  for (const std::string& key : settings.keys()) {
    if (key.starts_with("train.") || key.starts_with("model.") || key == "experiment.seed" ||
        key == "data.drop_leaked" || std::ranges::count(own, key, &Option::key) > 0) {
      decisive[key] = settings.spelled(key);
    }
  }
  return decisive;
}

Cut cut_for(const Settings& settings) {
  const auto reads_words = [](const std::string& method) {
    return find_method(method).assemble != nullptr;
  };
  return {settings.integer("train.max_tokens"), settings.integer("train.tail_tokens"),
          std::ranges::any_of(settings.names("experiment.methods"), reads_words)};
}

}  // namespace kan
