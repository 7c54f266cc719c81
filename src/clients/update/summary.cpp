#include "clients/update/summary.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "clients/general.hpp"

namespace kan {
namespace {

Names warnings_on(const analytic::Client& client, const analytic::Clients& clients) {
  Names warnings;
  // Below this many rows, labels that do mean something often show no fit either.
  constexpr double rows_to_judge = 60;
  const double rows = client.sums.rows();
  if (rows >= rows_to_judge && client.solution.fit < 0.03) {
    warnings.emplace_back(
        "the texts say next to nothing about these labels; check the columns with kan_dist "
        "inspect");
  } else if (analytic::is_reversed(client, clients.all())) {
    warnings.push_back(
        worded("its positive reviews read like the other tasks' negative ones; if its labels are "
               "swapped, correct them and give `relearn`"));
  }
  const std::size_t unlisted = static_cast<std::size_t>(rows) - client.rows.size();
  if (unlisted > 0 && !client.terms.pooled) {
    warnings.push_back(
        worded("an earlier release kept no hashes of {}, so any of those that came again counts "
               "twice; give all the rows once with `relearn`",
               count_of(unlisted, "review")));
  }
  return warnings;
}

}  // namespace

ClientSummary outlook_of(const analytic::Client& client, const analytic::Clients& clients) {
  const std::vector<float>& access = client.solution.access;
  const double rows = client.sums.rows();
  ClientSummary summary{.rows = rows,
                        .majority = client.terms.balanced
                                        ? 1 / static_cast<double>(client.sums.classes())
                                        : std::ranges::max(client.sums.counts) / rows,
                        .warnings = warnings_on(client, clients)};
  for (std::size_t other = 0; other < access.size(); ++other) {
    if (access[other] != 0) summary.drew_on.emplace_back(clients.all()[other].name, access[other]);
  }
  std::ranges::stable_sort(summary.drew_on, std::greater(),
                           [](auto& one) { return std::abs(one.second); });
  return summary;
}

}  // namespace kan
