#include "clients/ready/fit.hpp"
#include <array>
#include "clients/learner.hpp"
#include "clients/minimise.hpp"
#include "clients/moments.hpp"
#include "model/scores.hpp"

namespace kan::analytic {

namespace {

constexpr Eigen::Index ready_classes = 3;

/// A column for each row: its centred vector, the pool's log odds, and a constant for the bias.
class Design {
 public:
  Design(std::span<const Domain> domains, const ClassWeights& classes, const Pool* pool)
      : domains_(domains), class_weights_(classes) {
    std::vector<float> vectors;
    for (const Domain& domain : domains) {
      std::ranges::copy(domain.rows.vectors(), std::back_inserter(vectors));
      for (int row = 0; row < domain.rows.size(); ++row) labels_.push_back(domain.rows.label(row));
    }
    const Eigen::Index width = std::ssize(vectors) / std::ssize(labels_);
    Matrix rows = Eigen::Map<const Eigen::MatrixXf>(vectors.data(), width, std::ssize(labels_))
                      .cast<double>();
    centre_ = to_vector<float>(rows.rowwise().mean());
    rows.colwise() -= as_doubles(centre_);
    scale_ = 1 / std::sqrt(rows.colwise().squaredNorm().mean());
    odds_ = Vector::Zero(width);
    drift_ = Matrix::Zero(width + 2, width + 2);
    if (pool != nullptr) build_on(*pool);
    inputs_.resize(width + 2, rows.cols());
    inputs_ << scale_ * rows, odds_.transpose() * rows, Matrix::Ones(1, rows.cols());
  }

  /// From all domains but that one, which may be null.
  [[nodiscard]] Head fit_without(const Domain* left_out) const {
    constexpr double penalty = 1;
    constexpr int most_steps = 300;
    const Vector importance = importance_without(left_out);
    constexpr double for_drift = 0.1;
    const double anchor = for_drift * importance.sum();
    const auto loss = [&](std::span<const double> values, std::span<double> slopes) {
      const Eigen::Map<const Matrix> weights(values.data(), inputs_.rows(), ready_classes);
      Eigen::Map<Matrix> gradient(slopes.data(), inputs_.rows(), ready_classes);
      const Vector pull = anchor * drift_ * (weights.col(2) - weights.col(0));
      double total = pull.dot(weights.col(2) - weights.col(0));
      gradient.col(0) -= 2 * pull;
      gradient.col(2) += 2 * pull;
      Matrix errors = weights.transpose() * inputs_;
      for (Eigen::Index row = 0; row < errors.cols(); ++row) {
        auto own = errors.col(row);
        own.array() -= own.maxCoeff();
        const double log_sum = std::log(own.array().exp().sum());
        total += importance[row] * (log_sum - own[labels_[row]]);
        own = importance[row] * (own.array() - log_sum).exp();
        own[labels_[row]] -= importance[row];
      }
      gradient += inputs_ * errors.transpose();
      return total;
    };
    const std::vector<double> values =
        minimise(loss, inputs_.rows() * ready_classes, penalty, most_steps);
    const Eigen::Map<const Matrix> weights(values.data(), inputs_.rows(), ready_classes);
    const Eigen::Index width = odds_.size();
    return {to_vector<float>(scale_ * weights.topRows(width) + odds_ * weights.row(width)),
            to_vector<float>(weights.row(width + 1)), centre_};
  }

 private:
  static Vector as_doubles(std::span<const float> values) {
    return Eigen::Map<const Eigen::VectorXf>(values.data(), std::ssize(values)).cast<double>();
  }

  void build_on(const Pool& pool) {
    // The penalty hardly holds an input of this size, nor the constant.
    constexpr double per_log_odds = 1.0 / 3;
    odds_ = per_log_odds * (as_doubles(pool.head.row(1)) - as_doubles(pool.head.row(0)));
    const Moments reviews(pool.sums);
    const std::vector<float> at_centre = pool.head.logits(centre_);
    Vector mean(drift_.rows());
    mean << scale_ * (reviews.mean - as_doubles(centre_)),
        per_log_odds * (at_centre[0] - at_centre[1]), 1;
    drift_ = mean * mean.transpose();
    drift_.topLeftCorner(odds_.size(), odds_.size()) +=
        scale_ * scale_ / reviews.rows * reviews.scatter;
  }

  /// Each row's weight, which is 1 on average.
  [[nodiscard]] Vector importance_without(const Domain* left_out) const {
    std::vector<double> importance;
    for (const Domain& domain : domains_) {
      std::array<double, ready_classes> counts{};
      for (int row = 0; row < domain.rows.size(); ++row) ++counts.at(domain.rows.label(row));
      double present = 0;
      for (std::size_t label = 0; label < counts.size(); ++label)
        present += counts[label] > 0 ? class_weights_[label] : 0;
      const double weight = &domain == left_out ? 0 : domain.weight / present;
      for (int row = 0; row < domain.rows.size(); ++row) {
        const int label = domain.rows.label(row);
        importance.push_back(weight * class_weights_[label] / counts[label]);
      }
    }
    const auto used = static_cast<double>((view(importance).array() > 0).count());
    return view(importance) * used / view(importance).sum();
  }

  std::span<const Domain> domains_;
  ClassWeights class_weights_;
  std::vector<int> labels_;
  std::vector<float> centre_;
  double scale_ = 1;
  Vector odds_;
  /// Gives the mean square, over the pool's reviews, of what the other inputs add to its log odds.
  Matrix drift_;
  Matrix inputs_;
};

}  // namespace

ReadyFit fit_ready_head(std::span<const Domain> domains, const ClassWeights& classes,
                        const Pool* pool, ThreadPool& threads) {
  const Design design(domains, classes, pool);
  std::vector<Head> heads(domains.size() + 1);
  threads.for_each_checked(static_cast<int>(heads.size()), [&](int i) {
    heads[i] = design.fit_without(i < std::ssize(domains) ? &domains[i] : nullptr);
  });
  ReadyFit fit{std::move(heads.back())};
  Documents all;
  Array<float> logits{{0, ready_classes}, {}};
  for (std::size_t i = 0; i < domains.size(); ++i) {
    const Documents& rows = domains[i].rows;
    const Array<float> own = logits_for(heads[i], rows);
    fit.left_out.push_back(accuracy(own, rows));
    std::ranges::copy(own.values, std::back_inserter(logits.values));
    for (int row = 0; row < rows.size(); ++row) all.add(rows.tokens(row), rows.label(row));
  }
  logits.shape[0] = all.size();
  const auto temperature = static_cast<float>(fit_temperature(logits, all));
  for (const auto part : {&Head::weight, &Head::bias}) {
    for (float& value : fit.head.*part) value /= temperature;
  }
  return fit;
}

}  // namespace kan::analytic
