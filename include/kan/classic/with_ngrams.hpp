#pragma once

#include <memory>

#include "kan/comm/comm.hpp"
#include "kan/run/learner.hpp"

namespace kan {

struct NgramOptions {
  static constexpr int notes_per_token = 3;

  double weight = 1;  ///< of the n-grams' logits
  /// The reader gets Documents::notes: the weights of the n-grams that end at each token.
  bool notes = false;
  int tail_tokens = 0;  ///< of the Cut, by which a token's place among the words is found
};

/// Adds the logits of a linear model of n-grams to `reader`'s. It reads Documents::words.
///
/// Tasks of two classes share one polarity. Their classes are in the order of their names, so
/// `reader` is given them in whichever order agrees with the earlier tasks.
std::unique_ptr<Learner> with_ngrams(std::unique_ptr<Learner> reader, const NgramOptions& options,
                                     Comm& group);

}  // namespace kan
