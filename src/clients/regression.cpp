#include "clients/regression.hpp"

#include <algorithm>
#include <cmath>

namespace kan::analytic {
namespace {

/// By what factor a smaller penalty's error must be less, where the prior is the safer guide.
double margin_for_prior(const Moments& task, double error_of_prior, double least_error) {
  // Few rows cannot tell penalties apart. This is twice a log-likelihood.
  const double for_few_rows = std::exp(8 / task.rows);
  // Reviews of one product resemble each other, which cross-validation takes for something to
  // learn. So what little it finds beyond a prior that already fits is mostly lost on other
  // products.
  const double total = 1 - task.shares.squaredNorm();
  const bool fits_already = total - error_of_prior >= 0.9 * (total - least_error);
  return fits_already ? std::max(for_few_rows, 1.15) : for_few_rows;
}

}  // namespace

Regression::Regression(const Moments& task)
    : task_(task),
      basis_(task.scatter),
      diagonal_(basis_.diagonal()),
      beside_(basis_.subDiagonal()),
      eigenvalues_(Eigen::SelfAdjointEigenSolver<Matrix>()
                       .computeFromTridiagonal(diagonal_, beside_, Eigen::EigenvaluesOnly)
                       .eigenvalues()
                       .cwiseMax(0)),
      cross_(basis_.matrixQ().transpose() * task.cross) {}

Regression::Regression(const Moments& task, const Regression& same_rows)
    : task_(task),
      basis_(same_rows.basis_),
      diagonal_(same_rows.diagonal_),
      beside_(same_rows.beside_),
      eigenvalues_(same_rows.eigenvalues_),
      cross_(basis_.matrixQ().transpose() * task.cross) {}

std::optional<Fit> Regression::fit(const Vector* prior) const {
  std::optional<Vector> free;
  if (prior != nullptr) free = basis_.matrixQ().transpose() * prior->normalized();
  std::vector<Fit> fits;
  double least = INFINITY;
  for (int power = 6; power >= -2; --power) {
    if (auto found = fit_with(task_.unit * std::pow(4, power), free ? &*free : nullptr)) {
      least = std::min(least, found->error.trace());
      fits.push_back(std::move(*found));
    }
  }
  if (fits.empty()) return std::nullopt;
  const double good_enough =
      least * (prior != nullptr ? margin_for_prior(task_, fits.front().error.trace(), least) : 1);
  const auto chosen = std::ranges::find_if(
      fits, [&](auto& one) { return one.error.trace() <= std::max(least, good_enough); });
  if (chosen == fits.end()) return std::nullopt;
  return Fit{basis_.matrixQ() * chosen->weights, chosen->error};
}

std::optional<Fit> Regression::fit_with(double penalty, const Vector* prior) const {
  Matrix weights = solve(penalty, cross_);
  double freedom = 1 + (eigenvalues_.array() / (eigenvalues_.array() + penalty)).sum();
  if (prior != nullptr) {
    // Lifting the penalty along one direction changes the matrix by rank one (Sherman and
    // Morrison).
    const Vector solved = solve(penalty, *prior);
    const Vector scattered = scatter_times(solved);
    const double gain = penalty / prior->dot(scattered);
    weights += gain * solved * (solved.transpose() * cross_);
    freedom += gain * solved.dot(scattered);
  }
  const double rows = task_.rows;
  if (freedom > rows - 1) return std::nullopt;
  const Matrix total =
      rows * (Matrix(task_.shares.asDiagonal()) - task_.shares * task_.shares.transpose());
  const Matrix explained = cross_.transpose() * weights;
  const Matrix residual =
      total - explained - explained.transpose() + weights.transpose() * scatter_times(weights);
  return Fit{weights, residual / rows / std::pow(1 - freedom / rows, 2)};
}

/// (S + penalty I)^-1 right, by elimination down the diagonal and back.
Matrix Regression::solve(double penalty, Matrix right) const {
  Vector pivots = diagonal_.array() + penalty;
  const Eigen::Index last = pivots.size() - 1;
  for (Eigen::Index i = 0; i < last; ++i) {
    pivots[i + 1] -= beside_[i] * beside_[i] / pivots[i];
    right.row(i + 1) -= beside_[i] / pivots[i] * right.row(i);
  }
  right.row(last) /= pivots[last];
  for (Eigen::Index i = last - 1; i >= 0; --i)
    right.row(i) = (right.row(i) - beside_[i] * right.row(i + 1)) / pivots[i];
  return right;
}

Matrix Regression::scatter_times(const Matrix& right) const {
  const Eigen::Index rest = beside_.size();
  Matrix product = diagonal_.asDiagonal() * right;
  product.topRows(rest) += beside_.asDiagonal() * right.bottomRows(rest);
  product.bottomRows(rest) += beside_.asDiagonal() * right.topRows(rest);
  return product;
}

}  // namespace kan::analytic
