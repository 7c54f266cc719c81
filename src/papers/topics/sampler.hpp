#pragma once

#include <span>
#include <vector>

#include "base/random.hpp"
#include "papers/topics/corpus.hpp"

namespace kan::topics {

/// Under `topic`, drawing either word also puts `weight` of the other into the urn.
struct Promotion {
  int topic, one, other;
  float weight;

  bool operator==(const Promotion&) const = default;
};

/// Words by number with their weights, the heaviest first.
using Ranking = std::vector<std::pair<int, float>>;

/// The `count` heaviest words of each topic, from weights laid out as [words, topics].
std::vector<Ranking> rank_words(std::span<const float> weights, int topics, std::size_t count);

/// Collapsed Gibbs sampling with a generalised Pólya urn. Without promotions it is LDA.
class Sampler {
 public:
  /// `assignments` has a topic for each token.
  Sampler(const Corpus& corpus, int topics, float alpha, float beta, std::vector<int> assignments);

  void sweep(Key key);
  void promote(const std::vector<Promotion>& promotions);

  /// Each word's count under each topic, with promotions and without beta: [words, topics].
  [[nodiscard]] const std::vector<float>& urn() const { return urn_; }
  /// Adds P(word | topic) to `sums`, laid out likewise.
  void add_probabilities(std::span<float> sums) const;
  [[nodiscard]] const std::vector<int>& assignments() const { return assignments_; }

 private:
  struct Link {
    std::size_t cell;
    float weight;
  };

  void count();
  template <bool Promotes>
  void move(std::size_t word, int topic, float amount);
  template <bool Promotes>
  void sweep_tokens(Key key);

  const Corpus& corpus_;
  std::size_t topics_;
  float alpha_, beta_;
  std::vector<int> assignments_;
  std::vector<float> urn_;
  std::vector<double> totals_;   ///< of each topic's urn, with beta
  std::vector<float> inverses_;  ///< of those
  std::vector<Link> links_;
  std::vector<std::uint32_t> first_links_;  ///< for each cell of the urn, and their end
};

}  // namespace kan::topics
