#pragma once

#include <optional>

#include "gru/best/polarity.hpp"
#include "model/learning/task.hpp"

namespace kan {

/// The linear model of n-grams whose logits `best` adds to its network's.
///
/// Tasks of two classes share one polarity, unless it cannot tell their classes apart. Those are in
/// the order of their names, so both models see them in whichever order agrees with the earlier
/// tasks.
class NgramModel {
 public:
  static constexpr int features_per_token = Ngrams::longest_run;

  NgramModel() = default;
  /// Takes its own entries out of `tensors`. Throws InputError if they do not fit.
  explicit NgramModel(State& tensors);
  [[nodiscard]] State save() const;

  enum class Fit : std::uint8_t { same, reversed, apart };

  /// How the task stands to the shared polarity.
  [[nodiscard]] Fit fit_of(const Task& task) const;
  void learn(const Task& task, Fit fit, Key key);
  [[nodiscard]] std::size_t parameters() const;

  /// For each token that truncation kept, the weights of the n-grams that end at it.
  [[nodiscard]] std::vector<float> token_features(const Documents& documents,
                                                  int tail_tokens) const;

  /// Fills in every `stride`th document from `first`.
  [[nodiscard]] Array<float> logits(int task, const Documents& documents, int first = 0,
                                    int stride = 1) const;

  /// A weighted sum of the network's logits and these, back in the order of the task's classes.
  [[nodiscard]] Array<float> blend(int task, Array<float> network, float network_weight,
                                   const Array<float>& own, float own_weight) const;

 private:
  struct Head {
    bool reversed = false;
    std::vector<float> biases;
    std::optional<BucketTable> weights;  ///< its own, if it is apart
  };

  Polarity polarity_;
  std::vector<Head> heads_;
};

}  // namespace kan
