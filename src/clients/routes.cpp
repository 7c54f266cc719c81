#include "clients/routes.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "clients/moments.hpp"

namespace kan::analytic {
namespace {

/// The covariance within tasks, shrunk toward its diagonal: by much when rows are few.
std::optional<Matrix> pooled_covariance(std::span<const Client> clients) {
  std::vector<const Sums*> shared;
  double freedom = 0;
  for (const Client& client : clients) {
    if (client.terms.is_private) continue;
    shared.push_back(&client.sums);
    freedom += client.sums.rows() - 1;
  }
  if (shared.empty()) return std::nullopt;
  const auto width = static_cast<double>(shared.front()->width());
  const Matrix covariance = unpack(add_scatters(shared, std::vector<double>(shared.size(), 1)),
                                   static_cast<Eigen::Index>(width)) /
                            freedom;
  const double shrinkage = std::max(0.02, width / (width + freedom));
  Matrix shrunk = (1 - shrinkage) * covariance;
  shrunk.diagonal() = covariance.diagonal().cwiseMax(0.1 * covariance.trace() / width);
  return shrunk;
}

Linear as_layer(Array<float> weight) { return {weight, std::vector<float>(weight.shape[0])}; }

Array<float> lower_triangular(const std::vector<float>& triangle, std::int64_t width) {
  const Matrix lower = unpack(triangle, width).triangularView<Eigen::Lower>();
  return {{width, width}, to_vector<float>(lower.transpose())};
}

}  // namespace

std::optional<Routes> Routes::fit(std::span<const Client> clients) {
  if (std::ranges::all_of(
          clients, [](auto& client) { return client.terms.pooled || client.terms.of_aspects; }))
    return std::nullopt;
  const std::optional<Matrix> covariance = pooled_covariance(clients);
  if (!covariance) return std::nullopt;
  const Eigen::Index width = covariance->rows();
  const Matrix whitening = covariance->llt().matrixL().solve(Matrix::Identity(width, width));

  Routes routes;
  Matrix means(width, std::ssize(clients));
  Vector shared(means.cols());
  for (Eigen::Index i = 0; i < means.cols(); ++i) {
    means.col(i) = view(clients[i].sums.mean());
    shared[i] = clients[i].terms.is_private ? 0 : 1;
    routes.rows.push_back(clients[i].terms.pooled || clients[i].terms.of_aspects
                              ? 0
                              : static_cast<float>(clients[i].sums.rows()));
  }
  const Vector centre = means * shared / shared.sum();
  routes.centre = to_vector<float>(centre);
  routes.means = to_vector<float>((whitening * (means.colwise() - centre)).eval());
  for (Eigen::Index column = 0; column < width; ++column) {
    std::ranges::copy(to_vector<float>(whitening.col(column).tail(width - column)),
                      std::back_inserter(routes.whitening));
  }
  return routes;
}

RouteFinder::RouteFinder(const Routes& routes)
    : routes_(routes),
      whiten_(as_layer(lower_triangular(routes.whitening, std::ssize(routes.centre)))),
      along_means_(as_layer({{std::ssize(routes.rows), std::ssize(routes.centre)}, routes.means})),
      lengths_(to_vector<double>(Eigen::Map<const Eigen::MatrixXf>(routes.means.data(),
                                                                   std::ssize(routes.centre),
                                                                   std::ssize(routes.rows))
                                     .colwise()
                                     .norm())) {}

Route RouteFinder::find(std::span<const float> vector, const std::vector<bool>& among) const {
  std::vector<float> centred(vector.size());
  std::ranges::transform(vector, routes_.centre, centred.begin(), std::minus());
  const Array<float> white = whiten_(centred);
  const std::vector<float> along = along_means_(white).values;
  const double length =
      Eigen::Map<const Eigen::VectorXf>(white.values.data(), std::ssize(vector)).norm();
  Route route;
  for (int task = 0; task < std::ssize(along); ++task) {
    if (routes_.rows[task] == 0 || (!among.empty() && !among[task])) continue;
    // A lone task is the centre itself.
    const double cosine = lengths_[task] * length > 0 ? along[task] / (lengths_[task] * length) : 0;
    if (route.nearest < 0 || cosine > route.cosine) route = {task, cosine};
  }
  route.accepted = route.nearest >= 0 && is_usual_for(route.nearest, along[route.nearest], length);
  return route;
}

/// Whitened, a task's reviews lie around its mean with a variance of 1 in each dimension. A review
/// must point its way nearly as well as theirs do, and be not much further from it.
bool RouteFinder::is_usual_for(int task, double along, double length) const {
  constexpr double least_share = 0.85;
  constexpr double most_variance = 2.25;
  const auto width = static_cast<double>(routes_.centre.size());
  const double reach = lengths_[task];
  // The mean of few rows lies further out than their fellows do, by an amount that is itself
  // unsure.
  const double noise = width / routes_.rows[task];
  const double usual = reach * reach - noise;
  const double least =
      std::min(least_share * usual, usual - 1.3 * (reach * reach > noise ? noise / reach : reach));
  return along * std::sqrt(width + std::max(0.0, usual)) >= least * length &&
         length * length - 2 * along + reach * reach <= most_variance * width;
}

}  // namespace kan::analytic
