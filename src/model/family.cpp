#include "model/family.hpp"
#include <algorithm>

namespace kan {

Options MethodEntry::decisive_options() const {
  Options all = family->options;
  std::ranges::copy(options, std::back_inserter(all));
  return all;
}

Settings MethodEntry::recorded_settings(const RunIdentity& identity, const Path& origin) const {
  Settings settings(decisive_options());
  settings.load(identity.settings, origin);
  return settings;
}

void refuse_without_statistics(const RunIdentity& identity, const Path& origin,
                               std::string_view what) {
  throw InputError(
      "{} is a {} model, and {} needs the method analytic; kan_dist learn makes such a model when "
      "it is given no vectors",
      show(origin), printable(identity.id.method), what);
}

}  // namespace kan
