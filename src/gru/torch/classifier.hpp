#pragma once

#include <functional>

#include "gru/classifier.hpp"
#include "gru/torch/learner.hpp"

namespace kan {

/// Answers through a learner, on whichever device the settings choose. Only the calling thread may
/// use it.
std::unique_ptr<Classifier> make_torch_classifier(
    const Settings& settings, const State& learner, int width,
    const std::function<std::unique_ptr<Learner>(const std::shared_ptr<Engine>&)>& make_learner);

}  // namespace kan
