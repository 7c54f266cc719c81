#include "clients/general.hpp"

#include "clients/moments.hpp"
#include "clients/ready/prior.hpp"

namespace kan::analytic {
namespace {

/// From the negative class's mean to the positive's.
Vector class_gap(const Client& client) {
  const ClassMoments moments(client.sums);
  const auto mean_of = [&](int label) {
    return Vector(moments.cross.col(label) / std::max(1.0, client.sums.counts[label]));
  };
  return mean_of(client.terms.positive) - mean_of(client.terms.negative());
}

/// Each task's direction across each other's gap, where across its own it is 1.
Matrix agreements(std::span<const Client* const> tasks) {
  const auto width = static_cast<Eigen::Index>(tasks.front()->sums.width());
  Matrix gaps(width, std::ssize(tasks));
  Matrix directions = gaps;
  for (Eigen::Index i = 0; i < gaps.cols(); ++i) {
    const Vector gap = class_gap(*tasks[i]);
    const double across = view(tasks[i]->as_source.direction).dot(gap);
    gaps.col(i) = gap / std::sqrt(std::abs(across));
    directions.col(i) = view(tasks[i]->as_source.direction) * std::sqrt(std::abs(across)) / across;
  }
  const Matrix one_way = directions.transpose() * gaps;
  return (one_way + one_way.transpose()) / 2;
}

}  // namespace

std::optional<Sums> merge_sentiment(std::span<const Client> clients) {
  std::vector<const Client*> tasks;
  for (const Client& client : clients) {
    // Neutral rows cannot be taken out of a scatter again.
    const bool has_neutral_rows = client.sums.classes() == 3 && client.sums.counts[1] > 0;
    if (client.terms.positive >= 0 && !has_neutral_rows && client.is_source())
      tasks.push_back(&client);
  }
  // An aspect's vector is unlike a review's, so those serve only where there is no other.
  const auto is_of_aspects = [](const Client* task) { return task->terms.of_aspects; };
  if (!std::ranges::all_of(tasks, is_of_aspects)) std::erase_if(tasks, is_of_aspects);
  if (tasks.empty()) return std::nullopt;

  constexpr double least_agreement = 0.4;
  const Matrix agrees = (agreements(tasks).array() >= least_agreement).cast<double>();
  // A task has one vote, and its rows only break ties. A pool stands for many, and outvotes them.
  Vector votes(agrees.rows());
  for (Eigen::Index i = 0; i < votes.size(); ++i)
    votes[i] = (tasks[i]->terms.pooled ? static_cast<double>(tasks.size()) : 1) +
               1e-10 * tasks[i]->sums.rows();
  Eigen::Index leader = 0;
  (agrees * votes).eval().maxCoeff(&leader);

  std::vector<Part> parts;
  for (Eigen::Index i = 0; i < votes.size(); ++i) {
    if (agrees(leader, i) == 0) continue;
    std::vector<int> class_of(tasks[i]->sums.classes(), -1);
    class_of[tasks[i]->terms.negative()] = 0;
    class_of[tasks[i]->terms.positive] = 1;
    parts.push_back({&tasks[i]->sums, std::move(class_of)});
  }
  return merge(parts, 2);
}

std::optional<Head> general_head(std::span<const Client> clients) {
  std::optional<Sums> merged = merge_sentiment(clients);
  if (!merged) return std::nullopt;
  const double rows = merged->rows();
  // A new client's share of praise is not known, so the general head assumes none.
  Head head = Solver({}).solve({.terms = {.balanced = true}, .sums = std::move(*merged)}).head;
  const auto ready = std::ranges::find_if(clients, [](auto& one) { return one.terms.is_ready; });
  if (ready == clients.end()) return head;
  const double others_share = std::max(0.0, 1 - ready->sums.rows() / rows);
  return mix_with_ready(head, {.positive = 1}, others_share, ready->solution.head);
}

bool is_reversed(const Client& client, std::span<const Client> clients) {
  if (client.terms.positive < 0) return false;
  const Moments task(client.sums);
  Vector direction = Vector::Zero(task.mean.size());
  for (const Client& other : clients) {
    if (other.name == client.name || other.terms.positive < 0 || !other.is_source()) continue;
    direction +=
        view(other.as_source.direction) / view(other.as_source.direction).dot(class_gap(other));
  }
  const double between = task.separation(direction, direction.dot(task.scatter * direction));
  constexpr double least_t = 4;
  return direction.dot(class_gap(client)) < 0 && between > 0.25 &&
         between * (task.rows - 2) > (1 - between) * least_t * least_t;
}

}  // namespace kan::analytic
