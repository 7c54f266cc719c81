#pragma once

#include <string>
#include "insights/findings.hpp"

namespace kan::insights {

/// One file that loads nothing and runs nothing. `by` is the column of the groups.
std::string as_page(const Findings& findings, const std::string& title, const std::string& by);

}  // namespace kan::insights
