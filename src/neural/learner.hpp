#pragma once

#include "kan/comm/comm.hpp"
#include "kan/neural/catalogue.hpp"

namespace kan {

/// Makes any Method a Learner.
std::unique_ptr<Learner> make_neural_learner(std::unique_ptr<Method> (*make)(const Settings&),
                                             const Settings& settings,
                                             std::shared_ptr<Engine> engine);

/// Engine::group, for files that do without LibTorch.
Comm& group_of(const Engine& engine);

}  // namespace kan
