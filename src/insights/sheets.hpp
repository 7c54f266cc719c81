#pragma once

#include "insights/ledger.hpp"
#include "tables/workbook.hpp"

namespace kan::insights {

/// A workbook with the figures, and a row for each review.
class Sheets {
 public:
  Sheets(const Path& target, const std::string& by);

  void add(const ReadReview& review, const Entry& entry, const Findings& findings);
  void finish(const Findings& findings, PendingFile& file);

 private:
  Workbook workbook_;
  std::size_t summary_, reviews_, figures_;
};

}  // namespace kan::insights
