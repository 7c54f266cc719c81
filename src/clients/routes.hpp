#pragma once

#include <optional>

#include "clients/client.hpp"
#include "kernels/linear.hpp"

namespace kan::analytic {

/// What finds a review's task. Its tasks are the model's, in order of name.
struct Routes {
  /// Nothing if every task is a pool, or every one is private.
  static std::optional<Routes> fit(std::span<const Client> clients);

  std::vector<float> whitening;  ///< a lower triangular matrix, as its triangle
  std::vector<float> centre;     ///< of the means of the tasks that are not private
  std::vector<float> means;      ///< [tasks, width], from there, whitened
  std::vector<float> rows;       ///< behind each mean; 0 for a pool, to which nothing is routed
};

struct Route {
  int nearest = -1;  ///< that if there is no task to choose from
  double cosine = 0;
  bool accepted = false;
};

class RouteFinder {
 public:
  explicit RouteFinder(const Routes& routes);

  /// `among` marks the tasks to choose from, or is empty for all.
  [[nodiscard]] Route find(std::span<const float> vector,
                           const std::vector<bool>& among = {}) const;

 private:
  [[nodiscard]] bool is_usual_for(int task, double along, double length) const;

  const Routes& routes_;
  Linear whiten_, along_means_;
  std::vector<double> lengths_;  ///< of the means
};

}  // namespace kan::analytic
