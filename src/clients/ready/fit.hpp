#pragma once

#include <array>
#include <span>
#include <vector>
#include "clients/head.hpp"
#include "clients/statistics.hpp"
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

/// Many reviews that are known only by their statistics, and their head of negative and positive.
struct Pool {
  Sums sums;
  Head head;
};

struct ReadyFit {
  Head head;
  std::vector<double> left_out;  ///< each domain's accuracy under a head that did not learn from it
};

/// Logistic regression, calibrated on the domains left out in turn. The log odds of `pool`, which
/// may be null, are one more input, and on its own reviews the head is kept close to them.
ReadyFit fit_ready_head(std::span<const Domain> domains, const ClassWeights& classes,
                        const Pool* pool, ThreadPool& threads);

}  // namespace kan::analytic
