#pragma once

#include "base/settings.hpp"

namespace kan {

struct BestOptions : OptionGroup {
  /// States lie within ±1, so unsharpened scores would take long to tell tokens apart.
  static constexpr float attention_sharpness = 4;
  static constexpr float safe_exponent = 20;
  /// The most of a training target that comes from the average's answer.
  static constexpr double distillation = 0.5;

  double least_share = real("best.least_share", 0.1,
                            "least weight of a new task in the average; 1 for none", {0, 1});
  double ngram_weight =
      real("best.ngram_weight", 0.75, "weight of the n-grams' logits beside the GRU's", {0, 100});
};

/// The stored name of the GRU's input weights for NgramModel::token_features.
constexpr const char* feature_weights = "ngram_inputs/weight";

/// Chosen on dev.
inline SpelledSettings best_recipe() {
  return {
      {"experiment.sequences", "3"},    {"model.hidden", "64"},      {"train.batch_size", "32"},
      {"train.learning_rate", "0.003"}, {"train.dropout", "0.15"},   {"train.patience", "2"},
      {"train.max_epochs", "3"},        {"train.max_tokens", "400"}, {"train.tail_tokens", "160"}};
}

}  // namespace kan
