#pragma once

#include "base/settings.hpp"

namespace kan {

struct KanOptions : OptionGroup {
  double s_max = real("kan.s_max", 140, "the soft mask's final sharpness", {1, 1e6});
  bool protect_rows =
      flag("kan.protect_rows", true,
           "hold still the weights that feed a closed unit; false masks only its output");
  double embedding_scale =
      real("kan.embedding_scale", 1, "deviation of a task embedding's random start", {1e-9, 10});
  double embedding_mean =
      real("kan.embedding_mean", 0,
           "mean of a task embedding's start, in deviations; 1 opens 84% of the units", {-5, 5});
  double embedding_rate = real("kan.embedding_learning_rate", 0,
                               "the embedding's own step size; 0 for train.learning_rate", {0, 10});
  bool compensate = flag("kan.compensate", false, "scale the embedding's gradient as HAT does");
  bool shared_head =
      flag("kan.shared_head", false, "let AC train the task's head instead of one of its own");
};

}  // namespace kan
