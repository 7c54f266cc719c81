#pragma once

#include <memory>

#include "kan/comm/comm.hpp"
#include "kan/run/learner.hpp"

namespace kan {

/// Adds `weight` times the logits of a linear model of n-grams to `reader`'s. It reads
/// Documents::words.
///
/// Tasks of two classes share one polarity. Their classes are in the order of their names, so
/// `reader` is given them in whichever order agrees with the earlier tasks.
std::unique_ptr<Learner> with_ngrams(std::unique_ptr<Learner> reader, double weight, Comm& group);

}  // namespace kan
