#include "kan/neural/catalogue.hpp"

#include <algorithm>

#include "kan/core/error.hpp"
#include "neural/methods/entries.hpp"

namespace kan {

const std::vector<MethodEntry>& method_catalogue() {
  static const std::vector<MethodEntry> entries{kan_entry(), ncl_entry(), one_entry()};
  return entries;
}

const MethodEntry& find_method(const std::string& name) {
  const auto found = std::ranges::find(method_catalogue(), name, &MethodEntry::name);
  if (found == method_catalogue().end()) throw InputError("there is no method {}", quote(name));
  return *found;
}

}  // namespace kan
