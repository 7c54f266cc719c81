#pragma once

#include <memory>
#include <vector>

#include "kan/domains/texts.hpp"
#include "kan/neural/doc_network.hpp"

namespace kan {

/// Where a domain's probability must reach: 1, less `alpha` deviations of a Gaussian fitted to its
/// own training reviews' probabilities and their mirror images about 1. It is at least a half.
double doc_threshold(std::span<const double> own_probabilities, double alpha);

/// Deep open classification (Shu, Xu and Liu 2017). All ranks of its group make the same calls.
class Doc final : public Recogniser {
 public:
  /// Chooses the vocabulary and its starting vectors. `train` comes next.
  Doc(std::span<const Domain> domains, const DomainReader& reader, const Settings& settings,
      const std::shared_ptr<Engine>& engine);
  /// Throws InputError if the parts do not fit.
  Doc(const State& state, std::size_t domains, const Settings& settings,
      const std::shared_ptr<Engine>& engine);

  /// For a supervisor to save and load.
  [[nodiscard]] Learner& network() const { return *network_; }
  void train(std::span<const Domain> domains, Supervisor& supervisor);

  std::vector<Verdict> recognise(std::span<const Words> reviews) override;
  [[nodiscard]] State save() const override;

 private:
  void add_to(Documents& documents, std::span<const Words> reviews, int label) const;

  Key key_;
  double alpha_;
  std::vector<std::int64_t> vocabulary_;  ///< in order; the embedding's rows from 2 on
  std::vector<double> thresholds_;
  std::unique_ptr<Learner> network_;
};

}  // namespace kan
