#pragma once

#include "base/json.hpp"
#include "insights/findings.hpp"

/// Findings as the command insights gives them.
namespace kan::insights {

Json as_json(const Findings& findings);
/// A row for each aspect, and for each of its halves, periods and groups.
std::string as_csv(const Findings& findings);
std::string as_text(const Findings& findings);

/// One file that loads nothing and runs nothing. `by` is the column of the groups.
std::string as_page(const Findings& findings, const std::string& title, const std::string& by);

/// The places of the aspects with any complaint, those with most first.
std::vector<std::size_t> by_complaints(const Findings& findings);
std::string iso_date(Day day);
std::string percent(double share);

}  // namespace kan::insights
