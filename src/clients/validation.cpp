#include "clients/validation.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <numeric>
#include <set>

#include "base/stop.hpp"

namespace kan::analytic {
namespace {

/// How many of each class's rows were answered rightly.
class Marks {
 public:
  void add(const Head& head, const Documents& documents) {
    const std::size_t width = head.centre.size();
    for (int row = 0; row < documents.size(); ++row) {
      const auto logits = head.logits(documents.vectors().subspan(row * width, width));
      auto& [right, all] = by_class_[documents.label(row)];
      right += std::ranges::max_element(logits) - logits.begin() == documents.label(row) ? 1 : 0;
      ++all;
    }
  }

  [[nodiscard]] double accuracy(bool balanced) const {
    double sum = 0;
    double weight = 0;
    for (const auto& [label, marks] : by_class_) {
      sum += balanced ? marks.first / marks.second : marks.first;
      weight += balanced ? 1 : marks.second;
    }
    return sum / weight;
  }

 private:
  std::map<int, std::pair<double, double>> by_class_;
};

/// Nothing if the rest are too few.
std::optional<std::pair<Head, Head>> heads_without(const Solver& solver, const Client& client,
                                                   const Documents& fold) {
  std::vector<int> labels(fold.size());
  for (int row = 0; row < fold.size(); ++row) labels[row] = fold.label(row);
  const std::size_t classes = client.sums.classes();
  std::vector<double> totals = client.sums.totals();
  add_rows(fold.vectors(), labels, classes, totals, -1);
  const Client rest{client.name, client.terms,
                    Sums::from_totals(totals, classes, client.sums.width())};
  try {
    require_learnable(rest.sums);
    Head alone;
    Head helped = solver.solve(rest, &alone).head;
    return std::pair(std::move(helped), std::move(alone));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<std::vector<int>> choose_folds(const Documents& rows) {
  constexpr int enough_rows = 1000;
  std::set<int> classes;
  for (int row = 0; row < rows.size(); ++row) classes.insert(rows.label(row));
  // Leaving out one row alone would tilt a small task against that very row's class.
  const int rows_of_a_class = rows.size() / static_cast<int>(classes.size());
  const int count = std::max(std::clamp(rows_of_a_class, 2, 10), rows.size() / enough_rows);
  std::vector<int> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  // By their hashes, so that the order of the file makes no difference.
  std::ranges::sort(order, {},
                    [&](int row) { return std::pair(rows.label(row), rows.identity(row)); });
  std::vector<std::vector<int>> folds;
  for (int fold = 0, taken = 0; fold < count && taken < enough_rows; ++fold) {
    folds.emplace_back();
    for (int place = fold; place < rows.size(); place += count, ++taken)
      folds.back().push_back(order[place]);
  }
  return folds;
}

std::optional<Measurement> cross_validate(const Solver& solver, const Client& client,
                                          std::span<const Documents> folds, ThreadPool& pool) {
  std::vector<std::optional<std::pair<Head, Head>>> heads(folds.size());
  std::atomic<bool> stopped = false;
  pool.for_each_checked(static_cast<int>(folds.size()), [&](int fold) {
    if (interrupted()) stopped = true;
    if (stopped) throw Stopped();
    heads[fold] = heads_without(solver, client, folds[fold]);
  });
  Marks helped;
  Marks alone;
  int reviews = 0;
  for (std::size_t fold = 0; const auto& pair : heads) {
    if (!pair) return std::nullopt;
    helped.add(pair->first, folds[fold]);
    alone.add(pair->second, folds[fold]);
    reviews += folds[fold++].size();
  }
  const bool balanced = client.terms.balanced;
  return Measurement{reviews, helped.accuracy(balanced), alone.accuracy(balanced)};
}

double accuracy_of(const Head& head, const Documents& documents, bool balanced) {
  Marks marks;
  marks.add(head, documents);
  return marks.accuracy(balanced);
}

}  // namespace kan::analytic
