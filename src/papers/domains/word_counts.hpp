#pragma once

#include <map>
#include <unordered_map>

#include "papers/domains/recogniser.hpp"

namespace kan {

/// CBS from nothing but how many of each domain's reviews hold each word. So adding a domain needs
/// no old review, and gives the model that all at once would.
class WordCounts final : public Recogniser {
 public:
  explicit WordCounts(std::span<const Domain> domains);
  /// Throws InputError if the parts do not fit.
  WordCounts(const State& state, std::size_t domains);

  void add(const Domain& domain);

  /// A verdict's probability is a score, of a half at the threshold.
  std::vector<Verdict> recognise(std::span<const Words> reviews) override;
  [[nodiscard]] State save() const;

 private:
  struct Counts {
    double reviews = 0;
    std::map<std::uint32_t, double> with_word;
  };
  struct Word {
    double reviews = 0;
    std::vector<float> in_centres;
  };

  void make_centres();

  std::vector<Counts> counts_;
  // These follow from the counts.
  double reviews_ = 0;
  std::unordered_map<std::uint32_t, Word> words_;
  std::vector<double> lengths_;
  std::vector<double> usual_cosines_;  ///< of a domain's own reviews
};

}  // namespace kan
