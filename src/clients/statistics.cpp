#include "clients/statistics.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "clients/moments.hpp"

namespace kan::analytic {
namespace {

/// triangle += weight x x'
void add_square(std::span<double> triangle, const Vector& x, double weight) {
  auto value = triangle.begin();
  for (Eigen::Index column = 0; column < x.size(); ++column) {
    for (Eigen::Index row = column; row < x.size(); ++row) *value++ += weight * x[column] * x[row];
  }
}

}  // namespace

void add_rows(std::span<const float> vectors, std::span<const int> labels, std::size_t classes,
              std::span<double> totals, double sign) {
  if (labels.empty()) return;
  constexpr double grid = 0x1p18;
  const Eigen::Index width = std::ssize(vectors) / std::ssize(labels);
  const Eigen::Map<const Eigen::MatrixXf> given(vectors.data(), width, std::ssize(labels));
  const Matrix rows = (given.cast<double>() * grid).array().round() / grid;
  Eigen::Map<Matrix> class_sums(&totals[classes], width, static_cast<Eigen::Index>(classes));
  for (Eigen::Index row = 0; row < rows.cols(); ++row) {
    totals[labels[row]] += sign;
    class_sums.col(labels[row]) += sign * rows.col(row);
  }
  Matrix squares = Matrix::Zero(width, width);
  squares.selfadjointView<Eigen::Lower>().rankUpdate(rows, sign);
  auto total = totals.last(triangle_size(width)).begin();
  for (Eigen::Index column = 0; column < width; ++column) {
    for (Eigen::Index row = column; row < width; ++row) *total++ += squares(row, column);
  }
}

Sums Sums::from_totals(std::span<const double> totals, std::size_t classes, std::size_t width) {
  const auto class_sums = totals.subspan(classes, classes * width);
  Sums sums{{totals.begin(), class_sums.begin()}, {class_sums.begin(), class_sums.end()}};
  std::vector<double> triangle(class_sums.end(), totals.end());
  add_square(triangle, view(sums.mean()), -sums.rows());
  sums.scatter = to_vector<float>(view(triangle));
  return sums;
}

std::vector<double> Sums::totals() const {
  std::vector<double> all = counts;
  all.insert(all.end(), class_sums.begin(), class_sums.end());
  all.insert(all.end(), scatter.begin(), scatter.end());
  add_square(std::span(all).last(scatter.size()), view(mean()), rows());
  return all;
}

double Sums::rows() const { return std::accumulate(counts.begin(), counts.end(), 0.0); }

std::vector<double> Sums::mean() const {
  const Eigen::Map<const Matrix> by_class(class_sums.data(), static_cast<Eigen::Index>(width()),
                                          std::ssize(counts));
  return to_vector<double>(by_class.rowwise().sum() / rows());
}

double Sums::trace() const {
  double total = 0;
  for (std::size_t at = 0, height = width(); height > 0; at += height--) total += scatter[at];
  return total;
}

Sums merge(std::span<const Part> parts, std::size_t classes) {
  const std::size_t width = parts.front().sums->width();
  Sums whole{std::vector<double>(classes), std::vector<double>(classes * width)};
  std::vector<const Sums*> all;
  for (const auto& [sums, class_of] : parts) {
    all.push_back(sums);
    for (std::size_t own = 0; own < sums->classes(); ++own) {
      if (class_of[own] < 0) continue;
      whole.counts.at(class_of[own]) += sums->counts[own];
      for (std::size_t i = 0; i < width; ++i)
        whole.class_sums[class_of[own] * width + i] += sums->class_sums[own * width + i];
    }
  }
  std::vector<double> triangle = add_scatters(all, std::vector<double>(all.size(), 1));
  const std::vector<double> mean = whole.mean();
  for (const Sums* part : all) add_square(triangle, view(part->mean()) - view(mean), part->rows());
  whole.scatter = to_vector<float>(view(triangle));
  return whole;
}

std::vector<double> add_scatters(std::span<const Sums* const> sums,
                                 std::span<const double> weights) {
  // A slice of the total stays in the cache while a thousand tasks pass.
  constexpr std::size_t slice = 1 << 14;
  std::vector<double> total(sums.front()->scatter.size());
  for (std::size_t first = 0; first < total.size(); first += slice) {
    const std::size_t end = std::min(total.size(), first + slice);
    for (std::size_t task = 0; task < sums.size(); ++task) {
      const double weight = weights[task];
      const float* const scatter = sums[task]->scatter.data();
      for (std::size_t i = first; i < end; ++i) total[i] += weight * scatter[i];
    }
  }
  return total;
}

ClassMoments::ClassMoments(const Sums& sums)
    : rows(sums.rows()),
      shares(view(sums.counts) / rows),
      inverse_roots((shares.array() > 0).select(shares.array().rsqrt(), 0)),
      mean(view(sums.mean())),
      cross(Eigen::Map<const Matrix>(sums.class_sums.data(), mean.size(), shares.size()) -
            mean * view(sums.counts).transpose()) {}

Vector ClassMoments::midpoint() const {
  const auto present = static_cast<double>((shares.array() > 0).count());
  return mean + cross * inverse_roots.cwiseAbs2() / (rows * present);
}

double Moments::separation(const Vector& direction, double spread) const {
  // The scatter is rounded to floats, so a spread below this may be none at all.
  if (spread <= 1e-7 * unit * rows * direction.squaredNorm()) return 0;
  const double between = (cross.transpose() * direction).cwiseProduct(inverse_roots).squaredNorm();
  return std::min(1.0, between / rows / spread);
}

Matrix solve_ridge(Matrix scatter, double penalty, const Matrix& right) {
  scatter.diagonal().array() += penalty;
  return Eigen::LLT<Eigen::Ref<Matrix>>(scatter).solve(right);
}

}  // namespace kan::analytic
