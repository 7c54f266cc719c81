#include "methods/analytic/discriminant.hpp"

#include "core/random.hpp"

namespace kan::analytic {
namespace {

/// Real scores have heavier tails than a Gaussian, so some of what a fit explains is counted as
/// noise. Both shares were chosen on dev: for the least log-loss, and for a true forecast.
constexpr double doubt_in_probabilities = 0.15;
constexpr double doubt_in_forecast = 0.075;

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

Forecast Discriminant::forecast() const {
  const Eigen::ArrayXd explained = 1 - unexplained_.array();
  const Vector stretch =
      (explained / (unexplained_.array() + doubt_in_forecast * explained)).sqrt();
  // Here each class is a Gaussian of variance 1. Every forecast draws the same points from it, so
  // that two of them differ by less than either errs.
  const Matrix centres = positions_ * stretch.asDiagonal();
  const Vector bias =
      priors_.cwiseMax(1e-300).array().log().matrix() - centres.rowwise().squaredNorm() / 2;
  const Eigen::Index draws = 20'000 / centres.rows() / centres.rows() + 4;
  Random random(Key().with("forecast"));
  const Matrix noise =
      centres * Matrix::NullaryExpr(centres.cols(), draws, [&] { return random.normal(); }).eval();
  double accuracy = 0;
  for (Eigen::Index label = 0; label < centres.rows(); ++label) {
    const Matrix logits = noise.colwise() + (centres * centres.row(label).transpose() + bias);
    double right = 0;
    for (Eigen::Index draw = 0, given = 0; draw < draws; ++draw) {
      logits.col(draw).maxCoeff(&given);
      right += given == label ? 1 : 0;
    }
    accuracy += priors_[label] * right / static_cast<double>(draws);
  }
  return {1 - fit_.error.trace() / (1 - task_.shares.squaredNorm()), accuracy};
}

}  // namespace kan::analytic
