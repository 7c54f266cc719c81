#pragma once

#include "insights/findings.hpp"

namespace kan::insights {

/// Works out each subject's counts, periods and groups from its cells, and tests its changes, so
/// that at most one verdict in twenty is expected to be chance.
void find_trends(Findings& findings);

}  // namespace kan::insights
