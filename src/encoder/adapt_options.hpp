#pragma once

#include "base/settings.hpp"

namespace kan {

struct AdaptOptions : OptionGroup {
  int rank = integer("adapt.rank", 16, "of each matrix's update; 0 trains the matrices themselves",
                     {0, 1024});
  double learning_rate =
      real("adapt.learning_rate", 0,
           "AdamW's highest step size; 0 for 0.0005, or 0.00004 at rank 0", {0, 1});
  int epochs =
      integer("adapt.epochs", 1, "passes over the reviews; the best on dev is kept", {1, 1000});
  int batch_size = integer("adapt.batch_size", 16, "reviews in a batch, over all ranks", {1, 8192});
  int max_tokens =
      integer("adapt.max_tokens", 128, "most tokens of a review, half from each end", {8, 65'536});
  double warm_up =
      real("adapt.warm_up", 0.1,
           "share of the steps in which the step size rises; it then falls to 0", {0, 0.99});
  double weight_decay = real("adapt.weight_decay", 0.01, "as in AdamW", {0, 1});
  double anchor =
      real("adapt.anchor", 0.3,
           "weight of a vector's squared move, which keeps all else that it says", {0, 1e6});
  int frozen_layers = integer("adapt.frozen_layers", 0,
                              "so many of the lowest layers do not learn, to save time", {0, 255});

  [[nodiscard]] double step_size() const {
    const double usual = rank > 0 ? 5e-4 : 4e-5;
    return learning_rate > 0 ? learning_rate : usual;
  }
};

struct AdaptFirstOptions : OptionGroup {
  bool adapts = flag("analytic.adapt_first", false,
                     "in an experiment, adapt the encoder to each order's first task");
};

}  // namespace kan
