#pragma once

#include "base/settings.hpp"

namespace kan {

struct OwmOptions : OptionGroup {
  double input_alpha = real("owm.input_alpha", 1e-4,
                            "final alpha for the words; smaller protects more", {1e-12, 1e12});
  double state_alpha = real("owm.state_alpha", 1e-2, "final alpha for the state", {1e-12, 1e12});
  double epoch_budget =
      real("owm.epoch_budget", 25, "epochs over which each alpha goes from 1 to its final value",
           {1e-3, 1e6});
};

}  // namespace kan
