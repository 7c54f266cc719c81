#pragma once

#include "base/settings.hpp"

namespace kan {

struct SrkOptions : OptionGroup {
  static constexpr double classifier_leak = 0.001;

  int hidden = integer("srk.hidden", 0, "units of each GRU; 0 for five thirds of model.hidden",
                       {0, 4096, /*fixed=*/true});
  double l1 = real("srk.l1", 2e-7, "weight of the penalty on the weights' magnitudes", {0, 1});
  double frozen_share =
      real("srk.frozen_share", 0.8, "share of the retention network's columns that freeze", {0, 1});
};

}  // namespace kan
