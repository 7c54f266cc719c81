#pragma once

#include <cstdio>
#include <span>

#include "insights/calendar.hpp"
#include "insights/terms.hpp"

namespace kan::insights {

/// Counts any number of reviews in bounded memory. Which terms are one aspect is known only at the
/// end, so each mention waits in a temporary file, as numbers and without its text.
class Ledger {
 public:
  Ledger(std::string file, DateOrder order);

  /// Throws InputError if there are too many groups to compare.
  void add(const Record& review, std::span<const AspectOpinion> opinions);
  [[nodiscard]] Findings finish() &&;

 private:
  struct Entry;

  std::int32_t group_of(const Record& review);
  void count(std::span<const Entry> review, const Grouping& grouping,
             const std::vector<std::size_t>& ranks);

  std::string file_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> entries_;
  Terms terms_;
  Calendar calendar_;
  std::map<std::string, std::int32_t> group_numbers_;
  Findings findings_;
};

}  // namespace kan::insights
