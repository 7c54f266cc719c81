#include "kan/serve/model_inputs.hpp"

#include <algorithm>

#include "kan/core/log.hpp"
#include "kan/data/embed.hpp"
#include "kan/data/synthetic.hpp"
#include "kan/neural/catalogue.hpp"

namespace kan {
namespace {

Path find_vectors(const Path& recorded, const Path& model) {
  std::error_code ignored;
  for (const Path& place : {recorded, model.parent_path() / recorded.filename()}) {
    if (is_regular_file(place, ignored)) return place;
  }
  throw InputError(
      "{} was trained with the vectors in {}, which are gone; give --vectors their place",
      show(model), show(recorded));
}

}  // namespace

Settings settings_of(const StoredModel& model, const Path& origin, const Overrides& overrides) {
  const std::string& method = find_method(model.identity.id.method).name;
  Settings stored = default_settings();
  for (const auto& [key, value] : model.identity.settings) {
    stored.load_toml(fmt::format("{} = {}", key, value), origin);
  }
  // Nothing else in a file from elsewhere may steer the program.
  Settings base = default_settings();
  base.set("experiment.methods", method, show(origin));
  for (const auto& [key, value] : decisive_settings(stored, method)) {
    base.load_toml(fmt::format("{} = {}", key, value), origin);
  }

  Settings settings = overrides(base);
  if (std::ranges::count(settings.names("experiment.methods"), method) == 0) {
    throw InputError(
        "{} is a {} model and cannot change its method; leave that out, or start another",
        show(origin), method);
  }
  settings.set("experiment.methods", method, show(origin));
  for (const auto& [key, value] : decisive_settings(base, method)) {
    if (!settings.option(key).fixed || settings.spelled(key) == value) continue;
    throw InputError(
        "{} was built with {} = {}, which cannot become {}; leave that out, or start another",
        show(origin), key, value, settings.spelled(key));
  }
  return settings;
}

ModelVectors vectors_of(const StoredModel& model, const Path& origin, const Path& given) {
  const RunIdentity& identity = model.identity;
  ModelVectors found{open_stored_vectors(origin, model_format), ""};
  if (!given.empty() && found.vectors) log::info("{} holds its own vectors", show(origin));
  if (!found.vectors && given.empty() && identity.synthetic) {
    found = {synthetic_vectors(), std::string(demonstration_vectors)};
  } else if (!found.vectors) {
    const Path place = given.empty() ? find_vectors(identity.vectors_place, origin) : given;
    found.vectors = open_vectors(place);
    found.place = canonical(place).string();
  }
  if (found.vectors->fingerprint() != identity.vectors_fingerprint) {
    throw InputError(
        "{} was trained with other vectors than those in {}; give --vectors the right ones",
        show(origin), show(found.place.empty() ? origin : Path(found.place)));
  }
  return found;
}

}  // namespace kan
