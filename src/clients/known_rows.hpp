#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "model/learning/task.hpp"

namespace kan::analytic {

/// A review that is in a task's sums.
struct KnownRow {
  std::uint64_t hash = 0;
  int label = 0;

  auto operator<=>(const KnownRow&) const = default;
};

/// In order, so that the order of learning leaves no mark.
using KnownRows = std::vector<KnownRow>;

/// It is keyed by the task's name, so the hashes do not show which reviews two tasks share.
std::uint64_t row_hash(const std::string& task, const Documents& rows, int row);

KnownRows known_rows(const std::string& task, const Documents& rows);

}  // namespace kan::analytic
