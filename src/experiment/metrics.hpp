#pragma once

#include "base/mean.hpp"
#include "model/learning/checkpoint.hpp"

namespace kan {

/// The mean of R[j][j] over the first k tasks: each task when it had just been learned.
double forward_accuracy(const AccuracyMatrix& accuracy, std::size_t k);

/// The mean of R[k-1][j]: the first k tasks after all k. At the last k this is "all tasks".
double backward_accuracy(const AccuracyMatrix& accuracy, std::size_t k);

/// The mean change in the earlier tasks between being learned and the end; 0 with one task.
double backward_transfer(const AccuracyMatrix& accuracy);

/// The mean fall of the earlier tasks from their best; 0 with one task.
double forgetting(const AccuracyMatrix& accuracy);

}  // namespace kan
