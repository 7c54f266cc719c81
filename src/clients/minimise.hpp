#pragma once

#include <functional>
#include <span>
#include <vector>

namespace kan {

/// Returns the loss at `weights`, and adds its gradient to `gradient`. Both may have more values
/// than were asked for, which it leaves alone.
using Loss = std::function<double(std::span<const double> weights, std::span<double> gradient)>;

/// The `count` weights that minimise the loss plus `penalty` times their squares, by L-BFGS from
/// zero.
std::vector<double> minimise(const Loss& loss, std::size_t count, double penalty, int most_steps);

}  // namespace kan
