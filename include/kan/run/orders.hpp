#pragma once

#include "kan/core/random.hpp"
#include "kan/core/settings.hpp"

namespace kan {

/// The order of one sequence. It depends on nothing else, so more sequences can be added later,
/// and sequences end on different tasks until every task has had its turn.
Names random_order(const Names& tasks, int seed, int sequence);

/// `random_order`, or experiment.order, cut to experiment.tasks. Throws InputError.
Names task_order(const Names& tasks, const Settings& settings, int sequence);

/// The root of all randomness in learning one task. Methods share it, so their runs are paired.
inline Key task_key(int seed, int sequence, int task) {
  return Key(seed).with("learn").with(sequence).with(task);
}

}  // namespace kan
