#include "papers/domains/centre.hpp"

#include <cmath>

namespace kan {
namespace {

double ratio(double above, double below) { return below == 0 ? 0 : above / below; }

}  // namespace

Centre::Centre(std::vector<float> values) : values_(std::move(values)) {
  for (const double value : values_) {
    squares_ += value * value;
    magnitudes_ += std::abs(value);
    logarithms_ += std::log1p(std::abs(value));
  }
}

Similarities Centre::similarities(const Sparse& review) const {
  double own_squares = 0;
  for (const auto& entry : review) own_squares += double{entry.second} * entry.second;
  const double own_length = std::sqrt(own_squares);
  const double length = std::sqrt(squares_);
  double product = 0;
  double gower = ratio(magnitudes_, length);
  double lorentzian = logarithms_;
  for (const auto& [column, value] : review) {
    const double centre = values_[column];
    product += value * centre;
    gower += std::abs(ratio(value, own_length) - ratio(centre, length)) -
             std::abs(ratio(centre, length));
    lorentzian += std::log((1 + std::abs(value - centre)) / (1 + std::abs(centre)));
  }
  return {ratio(product, own_length * length),
          1 - ratio(gower, static_cast<double>(values_.size())), 1 - lorentzian,
          ratio(2 * product, own_squares + squares_),
          ratio(product, own_squares + squares_ - product)};
}

}  // namespace kan
