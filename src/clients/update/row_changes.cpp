#include "clients/update/row_changes.hpp"

#include <algorithm>
#include <set>

namespace kan {

RowChanges::RowChanges(const Task& task, const analytic::KnownRows& known) {
  using analytic::KnownRow;
  const analytic::KnownRows given = analytic::known_rows(task.name, task.train);
  const auto had = [&](std::uint64_t hash) {
    return std::ranges::equal_range(known, hash, {}, &KnownRow::hash);
  };
  std::set<KnownRow> gone;
  const auto withdraw_other_labels = [&](const Documents& rows, int row, std::uint64_t hash) {
    for (const KnownRow& old : had(hash)) {
      if (!std::ranges::binary_search(given, old) && gone.insert(old).second)
        withdrawn.add_from(rows, row, old.label);
    }
  };

  for (int row = 0; row < task.train.size(); ++row) {
    const KnownRow own{analytic::row_hash(task.name, task.train, row), task.train.label(row)};
    withdraw_other_labels(task.train, row, own.hash);
    if (std::ranges::binary_search(known, own)) {
      ++counts.known;
      continue;
    }
    if (had(own.hash).empty()) new_rows.push_back(added.size());
    added.add_from(task.train, row, own.label);
  }
  const int corrections = withdrawn.size();
  for (int row = 0; row < task.unlabelled.size(); ++row) {
    const std::uint64_t hash = analytic::row_hash(task.name, task.unlabelled, row);
    withdraw_other_labels(task.unlabelled, row, hash);
    counts.strangers += had(hash).empty() ? 1 : 0;
  }
  counts.erased = withdrawn.size() - corrections;
  counts.added = static_cast<int>(new_rows.size());
  counts.corrected = std::max(withdrawn.size(), added.size() - counts.added);

  std::ranges::set_union(known, given, std::back_inserter(after));
  std::erase_if(after, [&](const KnownRow& row) { return gone.contains(row); });
}

}  // namespace kan
