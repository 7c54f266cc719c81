#include "experiment/statistics.hpp"

#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

#include "base/mean.hpp"

namespace kan {
namespace {

double count(std::span<const double> values) { return static_cast<double>(values.size()); }

/// The chance that Student's t lies further from 0 than `t`.
double two_tails(double t, double degrees) {
  return Eigen::numext::betainc(degrees / 2, 0.5, degrees / (degrees + t * t));
}

/// The t whose two tails hold `share`, by bisection.
double critical_t(double share, double degrees) {
  double low = 0;
  double high = 1e3;
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = (low + high) / 2;
    (two_tails(middle, degrees) > share ? low : high) = middle;
  }
  return low;
}

}  // namespace

std::optional<double> standard_deviation(std::span<const double> values) {
  if (values.size() < 2) return std::nullopt;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / (count(values) - 1));
}

std::optional<double> confidence_margin(std::span<const double> values) {
  const auto deviation = standard_deviation(values);
  if (!deviation) return std::nullopt;
  return critical_t(0.05, count(values) - 1) * *deviation / std::sqrt(count(values));
}

std::optional<double> paired_t_test(std::span<const double> differences) {
  const auto deviation = standard_deviation(differences);
  if (!deviation) return std::nullopt;
  const double t = std::abs(mean(differences)) * std::sqrt(count(differences)) / *deviation;
  if (std::isnan(t)) return std::nullopt;
  return std::isinf(t) ? 0 : two_tails(t, count(differences) - 1);
}

}  // namespace kan
