#pragma once

#include "base/settings.hpp"

namespace kan {

struct HatOptions : OptionGroup {
  double lambda = real("hat.lambda", 0.75, "weight of the penalty on taking free units", {0, 1e6});
  double s_max = real("hat.s_max", 400, "the soft mask's final sharpness", {1, 1e6});
  double clip = real("hat.clip", 10'000, "largest norm of a gradient; 0 for any", {0, 1e12});
  double embedding_rate =
      real("hat.embedding_learning_rate", 0.05, "step size of a task's embedding", {1e-12, 10});
};

}  // namespace kan
