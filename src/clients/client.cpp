#include "clients/client.hpp"

#include <algorithm>

#include "clients/discriminant.hpp"
#include "clients/ready/prior.hpp"
#include "clients/tag_heads.hpp"
#include "kernels/linear.hpp"

namespace kan::analytic {
namespace {

/// What the sources together say: a direction, and where along it their classes part.
struct Prior {
  Vector direction;  ///< p
  Vector midpoint;
  std::vector<float> access;
};

/// Eight rows agree with an unrelated direction by chance often enough to cost a task points. So
/// the prior must pass a t-test, and a mild one only where the labels say that they are sentiment.
bool is_borne_out(const Vector& direction, const Moments& task, const Terms& terms) {
  const double least_t = terms.positive >= 0 ? 2 : 5;
  const auto classes = static_cast<double>((task.shares.array() > 0).count());
  const double between = task.separation(direction, direction.dot(task.scatter * direction));
  return between * (task.rows - classes) > (1 - between) * (least_t * least_t + 2 * (classes - 2));
}

/// Few rows place the threshold between two classes worse than the sources do.
void pull_threshold(Head& head, const Moments& task, const Prior& prior) {
  constexpr double spread_of_thresholds = 0.2;  // between tasks, in a class's standard deviations
  const double own_variance = task.inverse_roots.squaredNorm() / task.rows / 4;
  const double pull = own_variance / (own_variance + spread_of_thresholds * spread_of_thresholds);
  const Vector along = task.scatter * prior.direction;
  const Vector shift = pull * along * prior.direction.dot(task.midpoint() - prior.midpoint) /
                       prior.direction.dot(along);
  for (std::size_t label = 0; label < head.classes(); ++label) {
    const Eigen::Map<const Eigen::VectorXf> weights(head.row(label).data(), shift.size());
    head.bias[label] += static_cast<float>(weights.cast<double>().dot(shift));
  }
}

Fit fit_alone(const Regression& regression) {
  std::optional<Fit> fit = regression.fit();
  if (!fit)
    throw InputError("there are too few different reviews; give at least two of each class");
  return std::move(*fit);
}

}  // namespace

void require_learnable(const Sums& sums) {
  if (std::ranges::count_if(sums.counts, [](double count) { return count > 0; }) < 2)
    throw InputError("every review has the same label; training needs two classes or more");
  if (sums.trace() / sums.rows() < 1e-10)
    throw InputError(
        "the encoder reads all the reviews alike; check the text's column and language");
}

SourceDirection source_direction_of(const Sums& sums) {
  require_learnable(sums);
  const Moments task(sums);
  const Matrix own = solve_ridge(task.scatter, task.unit, task.cross);
  const auto whiten = task.inverse_roots.asDiagonal();
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(whiten * task.cross.transpose() * own *
                                                     whiten);
  const Vector scores = whiten * solver.eigenvectors().rightCols<1>();
  const Fit fit = fit_alone(Regression(task));
  return {to_vector<double>(own * scores), to_vector<double>(task.cross * scores),
          to_vector<double>(task.midpoint()), fit.explained(task)};
}

/// Phase 1, accessibility.
class Solver::Sources {
 public:
  explicit Sources(std::span<const Client> clients) : clients_(clients) {
    for (const Client& client : clients) {
      if (!client.is_source()) continue;
      sources_.push_back(&client);
      std::ranges::copy(to_vector<float>(view(client.as_source.direction)),
                        std::back_inserter(directions_));
    }
  }

  [[nodiscard]] std::size_t tasks() const { return clients_.size(); }

  [[nodiscard]] std::optional<Prior> prior_for(const std::string& name, const Moments& task) const {
    const std::vector<double> weights = weigh(name, task);
    const Eigen::Index width = task.mean.size();
    Prior prior{Vector::Zero(width), Vector::Zero(width), std::vector<float>(tasks())};
    std::vector<const Sums*> used;
    std::vector<double> sizes;
    double rows = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (weights[i] == 0) continue;
      const Client& source = *sources_[i];
      used.push_back(&source.sums);
      const double own_rows = sizes.emplace_back(std::abs(weights[i])) * source.sums.rows();
      rows += own_rows;
      prior.direction += weights[i] * view(source.as_source.target);
      prior.midpoint += own_rows * view(source.as_source.midpoint);
      prior.access[&source - clients_.data()] = static_cast<float>(weights[i]);
    }
    if (used.empty()) return std::nullopt;
    Matrix scatter = unpack(add_scatters(used, sizes), width);
    const double unit = scatter.trace() / rows;
    prior.direction = solve_ridge(std::move(scatter), unit, prior.direction);
    prior.midpoint /= rows;
    return prior;
  }

 private:
  /// By how well each source's direction parts the task's classes, beside the best one's.
  [[nodiscard]] std::vector<double> weigh(const std::string& name, const Moments& task) const {
    if (sources_.empty()) return {};
    const Eigen::Index width = task.mean.size();
    const Linear times_scatter({{width, width}, to_vector<float>(task.scatter)},
                               std::vector<float>(width));
    const Array<float> products = times_scatter(directions_);
    const auto scattered = [&](std::size_t source) -> Vector {
      return Eigen::Map<const Eigen::VectorXf>(&products.values[source * width], width)
          .cast<double>();
    };
    std::vector<double> weights(sources_.size());
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const Vector direction = view(sources_[i]->as_source.direction);
      if (sources_[i]->name != name)
        weights[i] = std::sqrt(task.separation(direction, direction.dot(scattered(i))));
    }
    const auto best = std::ranges::max_element(weights);
    if (*best == 0) return {};
    const double best_separation = *best;
    const Vector best_scattered = scattered(best - weights.begin());
    for (std::size_t i = 0; i < weights.size(); ++i) {
      weights[i] = std::copysign(std::clamp((weights[i] / best_separation - 0.5) / 0.3, 0.0, 1.0),
                                 view(sources_[i]->as_source.direction).dot(best_scattered));
    }
    return weights;
  }

  std::span<const Client> clients_;
  std::vector<const Client*> sources_;
  std::vector<float> directions_;  ///< [sources, width]
};

Solver::Solver(std::span<const Client> clients)
    : clients_(clients), sources_(std::make_unique<Sources>(clients)) {}
Solver::~Solver() = default;

Solution Solver::solve(const Client& client, Head* alone) const {
  const Moments task(client.sums);
  if (!client.terms.tags.empty()) {
    Solution solution = solve_tags(client);
    solution.access.resize(clients_.size());
    if (alone != nullptr) *alone = solution.head;
    return solution;
  }
  Solution solution = solve_with_sources(client, task, alone);
  const auto ready = std::ranges::find_if(clients_, [](auto& one) { return one.terms.is_ready; });
  if (ready == clients_.end() || !suits_ready_head(task, client.terms, ready->solution.head))
    return solution;
  solution.head =
      mix_with_ready(solution.head, client.terms, own_share_at(task.rows), ready->solution.head);
  solution.access.at(ready - clients_.begin()) = 1;
  return solution;
}

Solution Solver::solve_with_sources(const Client& client, const Moments& task, Head* alone) const {
  const Regression regression(task);
  const Fit unaided = fit_alone(regression);
  const auto head_of = [&](const Fit& fit) {
    return Discriminant(task, fit, client.terms.balanced).head();
  };
  if (alone != nullptr) *alone = head_of(unaided);

  std::optional<Prior> prior = sources_->prior_for(client.name, task);
  std::optional<Fit> aided;
  if (prior && is_borne_out(prior->direction, task, client.terms))
    aided = regression.fit(&prior->direction);
  if (!prior || !aided)
    return {head_of(unaided), unaided.explained(task), std::vector<float>(sources_->tasks())};

  Head head = head_of(*aided);
  if (client.terms.positive >= 0 && head.classes() == 2) pull_threshold(head, task, *prior);
  return {std::move(head), aided->explained(task), std::move(prior->access)};
}

}  // namespace kan::analytic
