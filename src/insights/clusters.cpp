#include "insights/clusters.hpp"
#include <algorithm>
#include <cmath>
#include <numeric>
#include "base/random.hpp"
#include "kernels/linear.hpp"

namespace kan::insights {

namespace {

class Clustering {
 public:
  explicit Clustering(std::span<const Direction> vectors) : vectors_(vectors) {
    for (const Direction& vector : vectors) rows_.insert(rows_.end(), vector.begin(), vector.end());
  }

  /// As in k-means++ (Arthur and Vassilvitskii 2007).
  void seed(std::size_t count, Random random) {
    centres = {vectors_[random.below(vectors_.size())]};
    while (centres.size() < count) {
      assign();
      std::vector<double> odds;
      odds.reserve(nearest_.size());
      for (const Nearest& own : nearest_)
        odds.push_back((odds.empty() ? 0 : odds.back()) + std::pow(1 - own.cosine, 2));
      centres.push_back(
          vectors_[std::ranges::lower_bound(odds, random.uniform() * odds.back()) - odds.begin()]);
    }
  }

  /// Returns the sum of the cosines.
  double settle() {
    constexpr int most_steps = 25;
    double total = assign();
    for (int step = 0; step < most_steps; ++step) {
      for (Direction& centre : centres) std::ranges::fill(centre, 0);
      for (std::size_t i = 0; i < vectors_.size(); ++i) {
        Direction& centre = centres[nearest_[i].index];
        std::ranges::transform(centre, vectors_[i], centre.begin(), std::plus());
      }
      for (Direction& centre : centres) centre = away_from(std::move(centre));
      const double before = std::exchange(total, assign());
      if (total == before) break;
    }
    return total;
  }

  /// Removes one centre that is much like another, or has next to no members. False if there is
  /// none.
  bool simplify() {
    constexpr float alike = 0.3F;
    const std::size_t fewest = std::max<std::size_t>(3, vectors_.size() / 50);
    std::vector<std::size_t> sizes(centres.size());
    for (const Nearest& own : nearest_) ++sizes[own.index];
    auto gone = static_cast<std::size_t>(std::ranges::min_element(sizes) - sizes.begin());
    float closest = alike;
    const bool is_tiny = sizes[gone] < fewest;
    for (std::size_t one = 0; !is_tiny && one < centres.size(); ++one) {
      for (std::size_t other = 0; other < one; ++other) {
        if (cosine(centres[one], centres[other]) <= closest) continue;
        closest = cosine(centres[one], centres[other]);
        gone = sizes[one] < sizes[other] ? one : other;
      }
    }
    if (centres.size() == 1 || (!is_tiny && closest == alike)) return false;
    centres.erase(centres.begin() + static_cast<std::ptrdiff_t>(gone));
    return true;
  }

  std::vector<Direction> centres;

 private:
  double assign() {
    Array<float> weights{{std::ssize(centres), std::ssize(centres[0])}, {}};
    for (const Direction& centre : centres)
      weights.values.insert(weights.values.end(), centre.begin(), centre.end());
    const Array<float> cosines = Linear(weights, std::vector<float>(centres.size()))(rows_);
    nearest_.clear();
    double total = 0;
    for (std::span rest = cosines.values; !rest.empty(); rest = rest.subspan(centres.size())) {
      const auto own = rest.first(centres.size());
      const auto best = std::ranges::max_element(own);
      total += nearest_.emplace_back(Nearest{static_cast<std::size_t>(best - own.begin()), *best})
                   .cosine;
    }
    return total;
  }

  std::span<const Direction> vectors_;
  std::vector<float> rows_;
  std::vector<Nearest> nearest_;
};

}  // namespace

Direction direction_of(const Meaning& meaning) {
  return away_from({meaning.begin(), meaning.end()});
}

Direction away_from(Direction vector, std::span<const float> centre) {
  for (std::size_t i = 0; i < centre.size(); ++i) vector[i] -= centre[i];
  const float length = std::sqrt(cosine(vector, vector));
  for (float& value : vector) value = length > 1e-4F ? value / length : 0;
  return vector;
}

Direction mean_of(std::span<const Direction> vectors) {
  Direction mean(vectors.empty() ? 0 : vectors[0].size());
  for (const Direction& vector : vectors)
    std::ranges::transform(mean, vector, mean.begin(), std::plus());
  for (float& value : mean) value /= static_cast<float>(vectors.size());
  return mean;
}

float cosine(std::span<const float> one, std::span<const float> other) {
  return std::transform_reduce(one.begin(), one.end(), other.begin(), 0.0F);
}

Nearest nearest_of(std::span<const Direction> centres, std::span<const float> vector) {
  Nearest nearest;
  for (std::size_t i = 0; i < centres.size(); ++i) {
    if (const float own = cosine(centres[i], vector); own > nearest.cosine) nearest = {i, own};
  }
  return nearest;
}

std::vector<Direction> find_centres(std::span<const Direction> vectors, std::size_t most) {
  constexpr int tries = 8;
  if (vectors.empty() || most == 0) return {};
  Clustering clustering(vectors);
  std::vector<Direction> best;
  double best_total = -1;
  for (int attempt = 0; attempt < tries; ++attempt) {
    clustering.seed(most, Random(Key().with("themes").with(attempt)));
    if (const double total = clustering.settle(); best.empty() || total > best_total) {
      best_total = total;
      best = clustering.centres;
    }
  }
  clustering.centres = std::move(best);
  clustering.settle();
  while (clustering.simplify()) clustering.settle();
  return std::move(clustering.centres);
}

}  // namespace kan::insights
