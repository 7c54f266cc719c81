#include "clients/minimise.hpp"
#include <lbfgs.h>
#include <algorithm>
#include <cmath>
#include <memory>
#include "base/error.hpp"

namespace kan {

namespace {

struct Objective {
  const Loss& loss;
  double penalty;
};

double evaluate(void* instance, const double* values, double* slopes, int count, double /*step*/) {
  const auto& [loss, penalty] = *static_cast<const Objective*>(instance);
  const std::span weights(values, count);
  const std::span gradient(slopes, count);
  double total = 0;
  for (int i = 0; i < count; ++i) {
    total += penalty * weights[i] * weights[i];
    gradient[i] = 2 * penalty * weights[i];
  }
  return total + loss(weights, gradient);
}

}  // namespace

std::vector<double> minimise(const Loss& loss, std::size_t count, double penalty, int most_steps) {
  // A build of libLBFGS with SSE needs whole blocks.
  constexpr int block = 16;
  const int padded = (static_cast<int>(count) + block - 1) / block * block;
  const std::unique_ptr<double, decltype(&lbfgs_free)> weights(lbfgs_malloc(padded), lbfgs_free);
  if (!weights) throw std::bad_alloc();
  std::fill_n(weights.get(), padded, 0);

  lbfgs_parameter_t parameters;
  lbfgs_parameter_init(&parameters);
  parameters.max_iterations = most_steps;
  parameters.past = 10;
  parameters.delta = 1e-5;
  Objective objective{loss, penalty};
  double least = 0;
  // A line search that finds nothing lower ends with an error code, and leaves the best weights.
  const int status =
      lbfgs(padded, weights.get(), &least, evaluate, nullptr, &objective, &parameters);
  if (status < LBFGSERR_OUTOFINTERVAL || !std::isfinite(least))
    throw Error("L-BFGS failed with code {}", status);
  return {weights.get(), weights.get() + count};
}

}  // namespace kan
