#pragma once

#include <memory>

#include "comm/comm.hpp"
#include "gru/best/options.hpp"
#include "model/learning/learner.hpp"

namespace kan {

/// Trains an NgramModel beside `network`, and adds their logits.
std::unique_ptr<Learner> with_ngrams(std::unique_ptr<Learner> network, BestOptions options,
                                     int tail_tokens, Comm& group);

}  // namespace kan
