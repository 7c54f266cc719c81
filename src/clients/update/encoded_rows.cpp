#include "clients/update/encoded_rows.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "clients/learner.hpp"

namespace kan {

EncodedRows encode_rows(const Documents& rows, std::size_t classes,
                        const std::vector<std::vector<int>>& samples, Encoding& encoding,
                        const ProgressStore& store, Comm& world) {
  const std::size_t width = encoding.width();
  std::map<int, std::size_t> slots;
  for (const std::vector<int>& sample : samples) {
    for (const int row : sample) slots.emplace(row, slots.size());
  }
  std::vector<float> vectors(slots.size() * width);
  const auto vector_of = [&](int row) {
    return std::span(vectors).subspan(slots.at(row) * width, width);
  };
  const auto keep = [&](int row, std::span<const float> vector) {
    if (slots.contains(row)) std::ranges::copy(vector, vector_of(row).begin());
  };
  EncodedRows encoded{analytic::add_up(rows, classes, encoding, store, keep)};
  world.sum(vectors);

  std::vector<int> missing;
  Documents again;
  for (const auto& [row, slot] : slots) {
    if (std::ranges::any_of(vector_of(row), [](float value) { return value != 0; })) continue;
    missing.push_back(row);
    again.add_from(rows, row, 0);
  }
  const std::vector<float> found = encoding.vectors(again, {"scoring"});
  for (std::size_t i = 0; i < missing.size(); ++i)
    keep(missing[i], std::span(found).subspan(i * width, width));

  for (const std::vector<int>& sample : samples) {
    Documents& documents = encoded.samples.emplace_back();
    std::vector<float> own;
    for (const int row : sample) {
      documents.add_from(rows, row, rows.label(row));
      std::ranges::copy(vector_of(row), std::back_inserter(own));
    }
    documents.set_vectors(std::move(own));
  }
  return encoded;
}

analytic::Sums renumbered(const analytic::Sums& sums, const std::vector<int>& places,
                          std::size_t classes) {
  return merge(std::array{analytic::Part{&sums, places}}, classes);
}

analytic::KnownRows renumbered(analytic::KnownRows rows, const std::vector<int>& places) {
  for (analytic::KnownRow& row : rows) row.label = places.at(row.label);
  std::ranges::sort(rows);
  return rows;
}

}  // namespace kan
