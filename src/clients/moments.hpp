#pragma once

#include <Eigen/Core>

#include "clients/statistics.hpp"

namespace kan::analytic {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

inline Eigen::Map<const Vector> view(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}

template <typename Number, typename Values>
std::vector<Number> to_vector(const Values& values) {
  std::vector<Number> copy(values.size());
  Eigen::Map<Eigen::MatrixX<Number>>(copy.data(), values.rows(), values.cols()) =
      values.template cast<Number>();
  return copy;
}

template <typename Number>
Matrix unpack(const std::vector<Number>& triangle, Eigen::Index width) {
  Matrix matrix(width, width);
  auto value = triangle.begin();
  for (Eigen::Index column = 0; column < width; ++column) {
    for (Eigen::Index row = column; row < width; ++row) matrix(row, column) = *value++;
  }
  matrix.triangularView<Eigen::StrictlyUpper>() = matrix.transpose();
  return matrix;
}

/// What follows from a task's sums without the scatter.
struct ClassMoments {
  explicit ClassMoments(const Sums& sums);

  /// Halfway between the classes' means.
  [[nodiscard]] Vector midpoint() const;

  double rows;
  Vector shares;         ///< pi
  Vector inverse_roots;  ///< of those; 0 for a class with no rows, which thereby drops out
  Vector mean;           ///< mu
  Matrix cross;          ///< C
};

struct Moments : ClassMoments {
  explicit Moments(const Sums& sums)
      : ClassMoments(sums),
        scatter(unpack(sums.scatter, mean.size())),
        unit(scatter.trace() / rows) {}

  /// r squared: the share of the spread along `direction` that lies between the classes.
  [[nodiscard]] double separation(const Vector& direction, double spread) const;

  Matrix scatter;  ///< S
  double unit;     ///< v
};

/// (S + penalty I)^-1 right
Matrix solve_ridge(Matrix scatter, double penalty, const Matrix& right);

}  // namespace kan::analytic
