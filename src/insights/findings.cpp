#include "insights/findings.hpp"
#include <algorithm>
#include <cmath>

namespace kan::insights {

void Count::add(double lean, double own_stars) {
  *this += {1,         lean > 0 ? 1 : 0,     lean < 0 ? 1 : 0, 1, own_stars > 0 ? 1 : 0,
            own_stars, own_stars * own_stars};
}

Count& Count::operator+=(const Count& other) {
  for (const auto part :
       {&Count::mentions, &Count::positive, &Count::negative, &Count::among, &Count::rated})
    this->*part += other.*part;
  stars += other.stars;
  squared_stars += other.squared_stars;
  return *this;
}

Count Count::without(const Count& part) const {
  return {mentions - part.mentions, positive - part.positive, negative - part.negative,
          among - part.among};
}

double Count::complaint_share() const {
  return among == 0 ? 0 : static_cast<double>(negative) / static_cast<double>(among);
}

Interval Count::interval() const {
  if (among == 0) return {};
  constexpr double z = 1.959964;
  const auto n = static_cast<double>(among);
  const double share = complaint_share();
  const double middle = share + z * z / (2 * n);
  const double reach = z * std::sqrt(share * (1 - share) / n + z * z / (4 * n * n));
  const double scale = 1 + z * z / n;
  return {std::max(0.0, (middle - reach) / scale), std::min(1.0, (middle + reach) / scale)};
}

}  // namespace kan::insights
