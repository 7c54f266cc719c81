#include "methods/catalogue.hpp"

#include <algorithm>

#include "encoders/pretrained/options.hpp"
#include "methods/best/options.hpp"
#include "methods/ewc/options.hpp"
#include "methods/hat/options.hpp"
#include "methods/kan/options.hpp"
#include "methods/lsc/options.hpp"
#include "methods/owm/options.hpp"
#include "methods/srk/options.hpp"

namespace kan {

const std::vector<MethodEntry>& method_catalogue() {
  static const std::vector<MethodEntry> entries{
      {"kan", 2.3, options_of<KanOptions>()},
      {"ncl", 1},
      {"one", 1},
      {"ewc", 1.1, options_of<EwcOptions>()},
      {"hat", 1.1, options_of<HatOptions>(), make_hat_classifier},
      {"owm", 1.3, options_of<OwmOptions>()},
      {"srk", 4.6, options_of<SrkOptions>(), make_srk_classifier},
      {"lsc", 0.02, options_of<LscOptions>(), make_lsc_classifier, /*reads_words=*/true},
      {.name = "joint", .cost = 1, .continual = false},
      {"kan-random", 0.85, options_of<KanOptions>()},
      {"best", 1, options_of<BestOptions>(), make_best_classifier, /*reads_words=*/true,
       /*continual=*/true, best_recipe()},
      {analytic_method, 0.02, options_of<EncoderOptions>(), /*classifier=*/nullptr}};
  return entries;
}

Names method_names() {
  Names names(method_catalogue().size());
  std::ranges::transform(method_catalogue(), names.begin(), &MethodEntry::name);
  return names;
}

const MethodEntry& find_method(const std::string& name) {
  const auto found = std::ranges::find(method_catalogue(), name, &MethodEntry::name);
  if (found == method_catalogue().end()) {
    throw InputError("there is no method {}; a newer kan_dist may have it", quote(name));
  }
  return *found;
}

Options decisive_options(const std::string& method) {
  Options options = method == analytic_method ? options_of<SplitOptions>()
                                              : options_of<TrainingOptions, TextOptions>();
  std::ranges::copy(find_method(method).options, std::back_inserter(options));
  return options;
}

Settings recorded_settings(const RunIdentity& identity, const Path& origin) {
  Settings settings(decisive_options(identity.id.method));
  settings.load(identity.settings, origin);
  return settings;
}

TextOptions text_options(const std::string& method, const Settings& settings) {
  auto options = settings.get<TextOptions>();
  options.keep_words = find_method(method).reads_words;
  return options;
}

}  // namespace kan
