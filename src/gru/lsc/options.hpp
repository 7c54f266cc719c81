#pragma once

#include "base/settings.hpp"

namespace kan {

struct LscOptions : OptionGroup {
  double smoothing = real("lsc.lambda", 1, "smoothing of the counts", {1e-6, 1e6});
  double penalty = real("lsc.alpha", 0.1, "weight of the two penalties", {0, 1e6});
  double step = real("lsc.gamma", 10, "step size", {0, 1e6});
  double decisive_ratio = real(
      "lsc.sigma", 6, "ratio between classes at which a task's own counts are trusted", {1, 1e9});
  int agreeing_tasks =
      integer("lsc.tau", 6, "past tasks that must agree on a word before it is discounted", {1});
  int max_epochs =
      integer("lsc.max_epochs", 20, "most passes over a task; 0 leaves the pooled counts");
  bool negation = flag("lsc.negation", true, "count words between a negation and punctuation apart",
                       {.fixed = true});
};

}  // namespace kan
