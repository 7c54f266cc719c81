#include "clients/discriminant.hpp"

namespace kan::analytic {
namespace {

/// Real scores have heavier tails than a Gaussian, so some of what a fit explains is counted as
/// noise. The share was chosen on dev, for the least log-loss.
constexpr double doubt_in_probabilities = 0.15;

constexpr double least_unexplained = 0.02;

}  // namespace

Discriminant::Discriminant(const Moments& task, const Fit& fit, bool balanced)
    : task_(task),
      fit_(fit),
      priors_(balanced ? Vector(task.shares.cwiseSign() / task.shares.cwiseSign().sum())
                       : task.shares) {
  const auto whiten = task.inverse_roots.asDiagonal();
  // No class varies along the roots of the shares, nor along a class with no rows. An error of 1
  // there says that nothing is explained.
  const Vector roots = task.shares.cwiseSqrt();
  Matrix error = whiten * fit.error * whiten + roots * roots.transpose();
  error.diagonal().array() += 1 - task.shares.cwiseSign().array();
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(error);
  axes_ = whiten * solver.eigenvectors();
  positions_ = axes_.rowwise() - task.shares.transpose() * axes_;
  unexplained_ = solver.eigenvalues().cwiseMax(least_unexplained).cwiseMin(1);
}

Head Discriminant::head() const {
  const Vector precision = unexplained_.cwiseInverse();
  const Matrix weights = fit_.weights * axes_ * precision.asDiagonal() * positions_.transpose();
  const Vector bias = priors_.cwiseMax(1e-300).array().log().matrix() -
                      positions_.cwiseAbs2() * (precision.array() - 1).matrix() / 2;
  const double sharpest = unexplained_.minCoeff();
  const double temperature = 1 + doubt_in_probabilities * (1 - sharpest) / sharpest;
  return {to_vector<float>(weights / temperature), to_vector<float>(bias / temperature),
          to_vector<float>(task_.mean)};
}

}  // namespace kan::analytic
