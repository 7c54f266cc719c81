#pragma once

#include <memory>

#include "base/settings.hpp"
#include "model/learning/learner.hpp"

namespace kan {

class Engine;
class Method;

using MakeMethod = std::unique_ptr<Method>(const Settings& settings);

/// Makes any Method a Learner.
std::unique_ptr<Learner> make_neural_learner(MakeMethod* make, const Settings& settings,
                                             std::shared_ptr<Engine> engine);
std::unique_ptr<Learner> make_neural_learner(std::unique_ptr<Method> method,
                                             const Settings& settings,
                                             std::shared_ptr<Engine> engine);

}  // namespace kan
