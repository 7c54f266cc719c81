#pragma once

#include "analysis/insights/calendar.hpp"
#include "comm/comm.hpp"
#include "infer/predictor.hpp"

namespace kan::insights {

/// The leader reads `file` and counts, and all ranks share the encoding, so that their number
/// changes nothing. Collective; the others get empty findings.
Findings study(const Path& file, const ReadOptions& reading, DateOrder order,
               const Predictor& predictor, int task, Comm& world);

}  // namespace kan::insights
