#include "papers/domains/svm.hpp"

#include <algorithm>
#include <cmath>

namespace kan {
namespace {

constexpr std::size_t width = Similarities().size();

}  // namespace

double Sigmoid::operator()(double decision) const {
  return 1 / (1 + std::exp(-slope * decision - offset));
}

Sigmoid fit_sigmoid(std::span<const double> decisions, const std::vector<bool>& positive) {
  const auto positives = static_cast<double>(std::ranges::count(positive, true));
  const double negatives = static_cast<double>(positive.size()) - positives;
  Sigmoid sigmoid{0, std::log((positives + 1) / (negatives + 1))};
  for (int step = 0; step < 100; ++step) {
    constexpr double ridge = 1e-6;
    std::array<double, 2> slope{};
    std::array<double, 3> curvature{ridge, 0, ridge};
    for (std::size_t i = 0; i < decisions.size(); ++i) {
      const double x = decisions[i];
      const double error =
          sigmoid(x) - (positive[i] ? (positives + 1) / (positives + 2) : 1 / (negatives + 2));
      const double weight = sigmoid(x) * (1 - sigmoid(x));
      slope = {slope[0] + error * x, slope[1] + error};
      curvature = {curvature[0] + weight * x * x, curvature[1] + weight * x, curvature[2] + weight};
    }
    // Newton's step, shortened while it is long, which keeps it from overshooting.
    const double determinant = curvature[0] * curvature[2] - curvature[1] * curvature[1];
    const double by_slope = (curvature[2] * slope[0] - curvature[1] * slope[1]) / determinant;
    const double by_offset = (curvature[0] * slope[1] - curvature[1] * slope[0]) / determinant;
    const double length = std::hypot(by_slope, by_offset);
    sigmoid.slope -= by_slope / std::max(1.0, length);
    sigmoid.offset -= by_offset / std::max(1.0, length);
    if (length < 1e-6) break;
  }
  return sigmoid;
}

// Coordinate descent on the dual (Hsieh et al. 2008).
std::vector<float> fit_linear_svm(std::span<const Sparse> reviews,
                                  const std::vector<bool>& positive, std::span<const int> chosen,
                                  std::size_t columns, double cost, Key key) {
  constexpr double tolerance = 0.05;
  std::vector<float> weights(columns + 1);
  std::vector<double> duals(reviews.size());
  const double diagonal = 0.5 / cost;
  double steepest = 1;
  for (int pass = 0; pass < 200 && steepest > tolerance; ++pass) {
    steepest = 0;
    for (const int place : Random(key.with(pass)).permutation(chosen.size())) {
      const int i = chosen[place];
      const double sign = positive[i] ? 1 : -1;
      const double slope =
          sign * (dot(reviews[i], weights) + weights.back()) - 1 + diagonal * duals[i];
      if (duals[i] == 0 && slope >= 0) continue;
      steepest = std::max(steepest, std::abs(slope));
      // A review and the bias each have length 1.
      const double change = std::max(-duals[i], -slope / (2 + diagonal));
      duals[i] += change;
      for (const auto& [column, value] : reviews[i])
        weights[column] += static_cast<float>(sign * change) * value;
      weights.back() += static_cast<float>(sign * change);
    }
  }
  return weights;
}

RbfSvm::RbfSvm(const State& state)
    : means_(state.get<Array<double>>("means").values),
      deviations_(state.get<Array<double>>("deviations").values),
      support_(state.get<Array<double>>("support").values),
      gamma_(state.real("gamma")),
      bias_(state.real("bias")),
      sigmoid_{state.real("slope"), state.real("offset")} {
  if (means_.size() != width || deviations_.size() != width || support_.size() % (width + 1) != 0) {
    throw InputError("an SVM's vectors do not fit its features");
  }
}

Similarities RbfSvm::standardised(Similarities features) const {
  for (std::size_t k = 0; k < width; ++k) features[k] = (features[k] - means_[k]) / deviations_[k];
  return features;
}

double RbfSvm::probability(const Similarities& features) const {
  const Similarities values = standardised(features);
  double decision = bias_;
  for (std::size_t at = 0; at < support_.size(); at += width + 1) {
    double distance = 0;
    for (std::size_t k = 0; k < width; ++k)
      distance += (values[k] - support_[at + k]) * (values[k] - support_[at + k]);
    decision += support_[at + width] * std::exp(-gamma_ * distance);
  }
  return sigmoid_(decision);
}

}  // namespace kan
