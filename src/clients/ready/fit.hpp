#pragma once

#include <array>
#include <span>
#include <vector>
#include "clients/head.hpp"
#include "kernels/thread_pool.hpp"
#include "model/learning/task.hpp"

namespace kan::analytic {

/// Texts of one kind, with their vectors, labelled as `sentiment_classes`.
struct Domain {
  Documents rows;
  double weight = 1;  ///< of all its rows together, beside the other domains'
};

/// How common each class is taken to be, whatever a domain's own mix.
using ClassWeights = std::array<double, 3>;

struct ReadyFit {
  Head head;
  std::vector<double> left_out;  ///< each domain's accuracy under a head that did not learn from it
};

/// Logistic regression, calibrated on the domains left out in turn. The log odds of `pool`, a head
/// of negative and positive that may be null, are one more input.
ReadyFit fit_ready_head(std::span<const Domain> domains, const ClassWeights& classes,
                        const Head* pool, ThreadPool& threads);

}  // namespace kan::analytic
