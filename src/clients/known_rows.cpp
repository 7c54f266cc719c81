#include "clients/known_rows.hpp"

#include <algorithm>
#include <array>

#include "base/hash.hpp"

namespace kan::analytic {

std::uint64_t row_hash(const std::string& task, const Documents& rows, int row) {
  return Hasher().add(task).add_values(std::array{rows.identity(row)}).value();
}

KnownRows known_rows(const std::string& task, const Documents& rows) {
  KnownRows known(rows.size());
  for (int row = 0; row < rows.size(); ++row)
    known[row] = {row_hash(task, rows, row), rows.label(row)};
  std::ranges::sort(known);
  return known;
}

}  // namespace kan::analytic
