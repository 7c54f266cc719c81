#pragma once

#include "clients/head.hpp"
#include "clients/statistics.hpp"

namespace kan::analytic {

/// A plain regression of the one-hot classes, whose outputs are shares and no logits. `penalty` is
/// in units of v.
Head ridge_head(const Sums& sums, double penalty);

}  // namespace kan::analytic
