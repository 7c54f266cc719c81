#pragma once

#include <optional>

#include "kernels/linear.hpp"
#include "methods/analytic/client.hpp"

namespace kan::analytic {

/// What finds a review's task. Its tasks are the model's, in order of name.
struct Routes {
  /// Nothing if every task is a pool, or every one is private.
  static std::optional<Routes> fit(std::span<const Client> clients);

  std::vector<float> whitening;  ///< a lower triangular matrix, as its triangle
  std::vector<float> centre;     ///< of the tasks' means
  std::vector<float> means;      ///< [tasks, width], from there, whitened
  std::vector<std::int64_t> is_destination;
};

struct Route {
  std::size_t nearest = 0;
  double cosine = 0;
  bool accepted = false;
};

class RouteFinder {
 public:
  explicit RouteFinder(const Routes& routes);

  [[nodiscard]] Route find(std::span<const float> vector) const;

 private:
  const Routes& routes_;
  Linear whiten_, along_means_;
  std::vector<double> lengths_;  ///< of the means
};

}  // namespace kan::analytic
