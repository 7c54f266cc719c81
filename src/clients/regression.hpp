#pragma once

#include <Eigen/Eigenvalues>
#include <optional>

#include "clients/moments.hpp"

namespace kan::analytic {

/// A regression of the one-hot classes on the vectors.
struct Fit {
  /// R squared on unseen rows.
  [[nodiscard]] double explained(const Moments& task) const {
    return 1 - error.trace() / (1 - task.shares.squaredNorm());
  }

  Matrix weights;  ///< [width, classes], on centred vectors
  Matrix error;    ///< E: the residuals' covariance on unseen rows
};

/// Ridge regressions of one task. It makes S tridiagonal once, after which any penalty and any
/// prior cost next to nothing.
class Regression {
 public:
  explicit Regression(const Moments& task);
  /// For other classes of the rows that `same_rows` has.
  Regression(const Moments& task, const Regression& same_rows);

  /// With the penalty that generalised cross-validation chooses, and none along `prior` if that is
  /// given. Nothing if the rows are too few for any.
  [[nodiscard]] std::optional<Fit> fit(const Vector* prior = nullptr) const;

 private:
  [[nodiscard]] std::optional<Fit> fit_with(double penalty, const Vector* prior) const;
  [[nodiscard]] Matrix solve(double penalty, Matrix right) const;
  [[nodiscard]] Matrix scatter_times(const Matrix& right) const;

  const Moments& task_;
  Eigen::Tridiagonalization<Matrix> basis_;
  // These are in that basis.
  Vector diagonal_, beside_, eigenvalues_;
  Matrix cross_;
};

}  // namespace kan::analytic
