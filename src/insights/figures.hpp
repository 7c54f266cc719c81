#pragma once

#include "base/json.hpp"
#include "insights/findings.hpp"

namespace kan::insights {

Json as_json(const Findings& findings);

/// A header, and a row for each subject and for each of its halves, periods and groups.
std::vector<std::vector<Json>> as_rows(const Findings& findings);
std::string as_csv(const Findings& findings);

std::string as_text(const Findings& findings);

/// The places of the aspects with any complaint, those with most first.
std::vector<std::size_t> by_complaints(const Findings& findings);

/// The aspects that a theme's reviews name more often than others do, the commonest first. So the
/// subject of the whole file is never one.
std::vector<std::size_t> aspects_within(const Subject& theme, const Findings& findings);

/// "negative", "neutral" or "positive".
const char* label_of(Side side);
std::string iso_date(Day day);
std::string percent(double share);

}  // namespace kan::insights
