#pragma once

#include <memory>
#include <vector>

#include "papers/domains/options.hpp"
#include "papers/domains/recogniser.hpp"

namespace kan {

class Detector;

/// One classifier for each domain against others, with Platt's probabilities. A review is rejected
/// if none is sure enough of it.
class Detectors final : public Recogniser {
 public:
  enum class Space : std::uint8_t {
    words,         ///< a linear SVM on TF-IDF
    similarities,  ///< CBS (Fei and Liu 2016), with one contrasted centre
  };

  /// Trains each domain against all the others.
  Detectors(std::span<const Domain> domains, Space space, const DetectorOptions& options);
  /// Throws InputError if the parts do not fit.
  Detectors(const State& state, std::size_t domains);

  /// Cumulative learning (Fei, Wang and Liu 2016) of the last of `domains`; the others are those
  /// already known. Returns the old domains that were similar, and so trained again.
  std::vector<int> add(std::span<const Domain> domains, const DetectorOptions& options);

  std::vector<Verdict> recognise(std::span<const Words> reviews) override;
  [[nodiscard]] State save() const;

 private:
  [[nodiscard]] double threshold() const;

  std::vector<std::shared_ptr<const Detector>> detectors_;
};

}  // namespace kan
