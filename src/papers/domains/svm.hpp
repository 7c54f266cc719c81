#pragma once

#include <vector>

#include "base/random.hpp"
#include "papers/domains/centre.hpp"

namespace kan {

/// Platt's map from a decision value to a probability.
struct Sigmoid {
  double slope = 0;
  double offset = 0;

  [[nodiscard]] double operator()(double decision) const;
};

Sigmoid fit_sigmoid(std::span<const double> decisions, const std::vector<bool>& positive);

/// A linear SVM with squared hinge loss, on the reviews whose numbers are `chosen`. The last weight
/// is the bias. A kernel solver would take hours on thousands of long sparse vectors.
std::vector<float> fit_linear_svm(std::span<const Sparse> reviews,
                                  const std::vector<bool>& positive, std::span<const int> chosen,
                                  std::size_t columns, double cost, Key key);

/// An RBF classifier on standardised features, which only stored models of CBS's published form
/// hold.
class RbfSvm {
 public:
  explicit RbfSvm(const State& state);

  [[nodiscard]] double probability(const Similarities& features) const;

 private:
  [[nodiscard]] Similarities standardised(Similarities features) const;

  std::vector<double> means_, deviations_;
  std::vector<double> support_;  ///< each vector's features, and then its coefficient
  double gamma_ = 0;
  double bias_ = 0;
  Sigmoid sigmoid_;
};

}  // namespace kan
