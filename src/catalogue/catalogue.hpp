#pragma once

#include "model/family.hpp"

namespace kan {

/// Every method of both families.
const std::vector<MethodEntry>& method_catalogue();
Names method_names();
/// Throws InputError for a name that is not in the catalogue.
const MethodEntry& find_method(const std::string& name);
const Family& family_of(const std::string& method);

/// The method that is used where none is named, by whether word vectors are given.
std::string default_method(bool has_vectors);

}  // namespace kan
