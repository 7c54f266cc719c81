#pragma once

#include "base/random.hpp"
#include "catalogue/settings.hpp"

namespace kan {

/// The order of one sequence. It depends on nothing else, so more sequences can be added later,
/// and sequences end on different tasks until every task has had its turn.
Names random_order(const Names& tasks, int seed, int sequence);

/// `random_order`, or experiment.order, cut to experiment.tasks. Throws InputError.
Names task_order(const Names& tasks, const ExperimentOptions& options, int sequence);

}  // namespace kan
