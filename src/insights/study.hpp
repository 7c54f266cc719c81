#pragma once

#include <functional>
#include "comm/comm.hpp"
#include "insights/calendar.hpp"
#include "insights/ledger.hpp"
#include "insights/source.hpp"

namespace kan::insights {

struct Brief {
  DateOrder order = DateOrder::automatic;
  Window window;
  std::vector<ListedTheme> themes;  ///< the client's own; empty to find them
  Path keep;                        ///< a folder for the readings; may be empty
  /// Is told the number of reviews, before any is encoded.
  std::function<void(std::int64_t reviews)> on_size = [](std::int64_t) {};
  /// Gets each review as it is counted. The entry numbers the subjects of `findings`.
  std::function<void(const ReadReview&, const Entry&, const Findings& findings)> on_review;
};

/// The leader reads and counts, and all ranks share the encoding, so that their number changes
/// nothing. Collective; the others get empty findings.
Findings study(Source& source, const Brief& brief, const Reader& reader, Comm& world);

}  // namespace kan::insights
