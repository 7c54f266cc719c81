#pragma once

#include "insights/findings.hpp"

/// Inline SVG, which holds figures and dates but no text of a review.
namespace kan::insights {

/// Complaints and then praise, where `most` mentions fill the width.
std::string split_bar(const Count& count, std::int64_t most);

/// The share of complaints and its interval, from 0 to 100%.
std::string share_dot(const Count& count);

/// The same for each period.
std::string history(const Aspect& aspect, const Findings& findings);

}  // namespace kan::insights
