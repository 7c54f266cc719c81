#pragma once

#include "base/settings.hpp"

namespace kan {

struct EwcOptions : OptionGroup {
  double lambda = real("ewc.lambda", 5000, "weight of the penalty", {0, 1e12});
  int group_size =
      integer("ewc.group_size", 20, "reviews whose mean gradient is squared", {1, 8192});
  double clip = real("ewc.clip", 100, "largest norm of a gradient; 0 for any", {0, 1e12});
};

}  // namespace kan
