#pragma once

#include "tables/reviews.hpp"

namespace kan {

/// Whether nine in ten of its labels are ratings, and some are high.
bool is_rated(const ReviewFile& file);

/// Whether a row with this text might sum up a table.
bool names_a_total(std::string_view text);

/// Leaves out and counts the rows whose label is none: markers of a missing value, and totals,
/// which can be only on the `total_lines` or the last. Then it makes whole stars of other scores,
/// and notes any doubts.
void settle_labels(ReviewFile& file, const ReadOptions& options,
                   const std::vector<std::int64_t>& total_lines);

}  // namespace kan
