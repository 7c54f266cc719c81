#pragma once

#include "insights/findings.hpp"

namespace kan::insights {

/// Complaints, neutral mentions and praise, where `most` mentions fill the width.
std::string split_bar(const Count& count, std::int64_t most);

/// One bar, of which `share` is filled.
std::string plain_bar(double share, const char* colour);

/// The share that complain in each period, with its likely range.
std::string history(const Subject& subject, const Findings& findings);

/// The mean stars in each period.
std::string history_of_stars(const Findings& findings);

/// As a reader would write it, such as "3 May 2025".
std::string spoken_date(Day day);

}  // namespace kan::insights
