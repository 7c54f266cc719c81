#pragma once

#include "clients/head.hpp"
#include "clients/regression.hpp"

namespace kan::analytic {

/// Linear discriminant analysis on a regression's outputs, with the held-out error in place of the
/// training error.
class Discriminant {
 public:
  /// `balanced` takes the classes to be equally common.
  Discriminant(const Moments& task, const Fit& fit, bool balanced);

  [[nodiscard]] Head head() const;

 private:
  const Moments& task_;
  const Fit& fit_;
  Vector priors_;
  Matrix axes_;         ///< [classes, axes]: uncorrelated scores of the classes, of variance 1
  Matrix positions_;    ///< each class's on them
  Vector unexplained_;  ///< the share of each axis's variance
};

}  // namespace kan::analytic
