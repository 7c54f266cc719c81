#pragma once

#include <cstddef>
#include <span>
#include <vector>
#include "base/state.hpp"
#include "insights/reading.hpp"

namespace kan::insights {

using Direction = std::vector<float>;

/// At length 1.
Direction direction_of(const Meaning& meaning);
/// Of `vector` less `centre`, at length 1; zeros if they are equal.
Direction away_from(Direction vector, std::span<const float> centre = {});
Direction mean_of(std::span<const Direction> vectors);
float cosine(std::span<const float> one, std::span<const float> other);

struct Nearest {
  std::size_t index = 0;
  float cosine = -1;
};

Nearest nearest_of(std::span<const Direction> centres, std::span<const float> vector);

/// The centres of up to `most` groups of these directions, by spherical k-means. Groups that point
/// alike are joined and tiny ones dropped, so their number follows the data. Equal input gives
/// equal centres.
std::vector<Direction> find_centres(std::span<const Direction> vectors, std::size_t most);

}  // namespace kan::insights
