#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kan/core/settings.hpp"
#include "kan/run/learner.hpp"

namespace kan {

class Engine;
class Method;

struct MethodEntry {
  std::string name;
  double cost;                  ///< training time, as a multiple of ncl's
  std::vector<Option> options;  ///< those that only this method reads
  std::unique_ptr<Method> (*make)(const Settings& settings);
};

const std::vector<MethodEntry>& method_catalogue();

/// `name` must be in the catalogue.
const MethodEntry& find_method(const std::string& name);

std::unique_ptr<Learner> make_learner(const std::string& method, const Settings& settings,
                                      std::shared_ptr<Engine> engine);

}  // namespace kan
