#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kan/core/settings.hpp"
#include "kan/data/encoder.hpp"
#include "kan/run/learner.hpp"

namespace kan {

class Engine;
class Method;

struct MethodEntry {
  std::string name;
  double cost;                  ///< training time, as a multiple of ncl's
  std::vector<Option> options;  ///< those that only this method reads
  std::unique_ptr<Method> (*make)(const Settings& settings) = nullptr;
  /// For a learner that is no Method, or more than one. It gets Documents::words.
  std::unique_ptr<Learner> (*assemble)(const Settings& settings,
                                       const std::shared_ptr<Engine>& engine) = nullptr;
  bool continual = true;  ///< see RunRequest
};

const std::vector<MethodEntry>& method_catalogue();

/// Throws InputError for a name that is not in the catalogue.
const MethodEntry& find_method(const std::string& name);

std::unique_ptr<Learner> make_learner(const std::string& method, const Settings& settings,
                                      const std::shared_ptr<Engine>& engine);

/// Every setting of sentiment models, and `more`, at its default.
Settings default_settings(const std::vector<Option>& more = {});

/// The settings that decide a method's numbers, as TOML spells them.
std::map<std::string, std::string> decisive_settings(const Settings& settings,
                                                     const std::string& method);

/// How text must be encoded for experiment.methods.
Cut cut_for(const Settings& settings);

}  // namespace kan
