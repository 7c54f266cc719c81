#pragma once

#include "encoders/word_encoder.hpp"

namespace kan {

struct SplitOptions : SeededOptions {
  bool drop_leaked =
      flag("data.drop_leaked", true, "leave out training rows that are also in dev or test");
};

/// With TextOptions and a method's own, these decide a model's numbers, and its file records them.
struct TrainingOptions : SplitOptions {
  int hidden = integer("model.hidden", 300, "units of each GRU", {1, 4096, /*fixed=*/true});
  int batch_size =
      integer("train.batch_size", 64, "reviews in a batch, over all ranks of a group", {1, 8192});
  float dropout = static_cast<float>(real(
      "train.dropout", 0.5, "share of the word vectors' values dropped in training", {0, 0.99}));
  double learning_rate = real("train.learning_rate", 0.001, "Adam's step size", {1e-12, 1e38});
  int max_epochs = integer("train.max_epochs", 50, "most epochs in a phase", {1});
  int patience =
      integer("train.patience", 5, "epochs without a better dev accuracy that end a phase", {1});
};

}  // namespace kan
