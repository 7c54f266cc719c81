#include "catalogue/catalogue.hpp"
#include <algorithm>
#include "clients/family.hpp"
#include "gru/family.hpp"

namespace kan {

const std::vector<MethodEntry>& method_catalogue() {
  static const std::vector<MethodEntry> entries = [] {
    std::vector<MethodEntry> all;
    for (const GruMethod& method : gru_methods()) all.push_back(method.entry);
    all.push_back(analytic_entry());
    return all;
  }();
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

const Family& family_of(const std::string& method) { return *find_method(method).family; }

std::string default_method(bool has_vectors) { return has_vectors ? "best" : analytic_method; }

}  // namespace kan
