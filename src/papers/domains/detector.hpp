#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "papers/domains/detectors.hpp"
#include "papers/domains/svm.hpp"

namespace kan {

/// Some domains' training reviews, in a word space made from them alone.
struct DomainVectors {
  DomainVectors(std::span<const Domain> domains, bool damped);

  bool is_damped;
  std::vector<int> members;
  std::shared_ptr<const TfIdf> space;
  std::vector<Sparse> reviews;
  std::vector<int> owners;
};

/// One domain against some others. It keeps the word space that it was trained in.
class Detector {
 public:
  Detector(const DomainVectors& training, int domain, Detectors::Space space,
           const DetectorOptions& options);
  explicit Detector(const State& state);
  [[nodiscard]] State save() const;

  /// Of a review's word counts.
  [[nodiscard]] double probability(const Sparse& counts) const;
  [[nodiscard]] double accepted_share(std::span<const Words> reviews, double threshold) const;
  [[nodiscard]] bool contrasts() const { return contrasts_; }
  /// The domains that it was trained on, its own among them.
  [[nodiscard]] const std::vector<int>& members() const { return members_; }

 private:
  void fit_words(const DomainVectors& training, const std::vector<bool>& positive,
                 const DetectorOptions& options, Key key);
  void fit_contrast(const DomainVectors& training, const std::vector<bool>& positive, int folds);

  std::vector<int> members_;
  std::shared_ptr<const TfIdf> space_;
  Centre centre_{{}};
  std::optional<RbfSvm> rbf_;   ///< with `centre_`, only in a stored model of the published form
  std::vector<float> weights_;  ///< without `rbf_`
  Sigmoid sigmoid_;
  bool contrasts_ = false;
};

}  // namespace kan
