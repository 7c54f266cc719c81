#include "clients/ready/prior.hpp"
#include <cmath>
#include "clients/moments.hpp"

namespace kan::analytic {

namespace {

constexpr std::size_t ready_negative = 0;
constexpr std::size_t ready_positive = 2;

Vector weights_of(const Head& head, std::size_t label) {
  return Eigen::Map<const Eigen::VectorXf>(head.row(label).data(), std::ssize(head.centre))
      .cast<double>();
}

}  // namespace

bool suits_ready_head(const Moments& task, const Terms& terms, const Head& ready) {
  if (terms.positive < 0 || terms.of_aspects) return false;
  const double praise = task.shares[terms.positive] * task.rows;
  const double blame = task.shares[terms.negative()] * task.rows;
  if (praise == 0 || blame == 0) return true;
  const Vector direction = weights_of(ready, ready_positive) - weights_of(ready, ready_negative);
  const double gap = direction.dot(task.cross.col(terms.positive) / praise -
                                   task.cross.col(terms.negative()) / blame);
  const double spread = direction.dot(task.scatter * direction);
  const double within = spread * (1 - task.separation(direction, spread));
  const double deviation = std::sqrt(
      std::max(within, 0.0) / std::max(1.0, task.rows - static_cast<double>(task.shares.size())));
  // On real tasks the gap is 1.5 deviations or more. It must be clearly under one to count against.
  constexpr double standard_errors = 2.5;
  return gap >= deviation * (1 - standard_errors * std::sqrt(1 / praise + 1 / blame));
}

double own_share_at(double rows) {
  // A task's own head catches up at about this many rows, and is far behind with a few dozen.
  constexpr double even = 150;
  return rows * rows / (rows * rows + even * even);
}

Head mix_with_ready(Head own, const Terms& terms, double own_share, const Head& ready) {
  const std::vector<float> at_centre = ready.logits(own.centre);
  const std::size_t width = own.centre.size();
  for (std::size_t label = 0; label < own.classes(); ++label) {
    std::size_t same = label;
    if (own.classes() == 2)
      same = std::cmp_equal(label, terms.positive) ? ready_positive : ready_negative;
    const auto mix = [&](float& value, float readys) {
      value = static_cast<float>(std::lerp(readys, value, own_share));
    };
    mix(own.bias[label], at_centre[same]);
    for (std::size_t i = 0; i < width; ++i) mix(own.weight[label * width + i], ready.row(same)[i]);
  }
  return own;
}

}  // namespace kan::analytic
