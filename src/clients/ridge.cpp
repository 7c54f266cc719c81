#include "clients/ridge.hpp"

#include "clients/moments.hpp"

namespace kan::analytic {

Head ridge_head(const Sums& sums, double penalty) {
  const Moments task(sums);
  return {to_vector<float>(solve_ridge(task.scatter, penalty * task.unit, task.cross)),
          to_vector<float>(task.shares), to_vector<float>(task.mean)};
}

}  // namespace kan::analytic
