#pragma once

#include <map>
#include <vector>

#include "papers/topics/knowledge.hpp"
#include "papers/topics/options.hpp"
#include "papers/topics/sampler.hpp"

namespace kan::topics {

using WordPair = std::pair<int, int>;

/// The pairs of words, lower number first, that `support` or more of the sets hold.
std::vector<WordPair> frequent_pairs(const std::vector<std::vector<int>>& sets, int support);

/// Finds, for a domain's present topics, the word pairs that similar past topics agree on.
class LinkMiner {
 public:
  static constexpr std::size_t top_words = 15;

  LinkMiner(const Corpus& corpus, const Topics& priors, TopicOptions options);

  /// Each prior topic's nearest of `topics`; -1 if that is too far.
  [[nodiscard]] std::vector<int> match(const std::vector<Ranking>& topics) const;
  std::vector<Promotion> promotions(const std::vector<Ranking>& topics);

 private:
  /// A word of a topic that has been cut and normalised.
  struct Share {
    int owner;
    double probability, logarithm;
    double if_missing;  ///< its term of the divergence, if the other topic lacks it
  };
  static std::vector<Share> shares_of(const Ranking& topic, int owner, double smoothing);
  std::vector<Promotion> mine(int topic, const std::vector<int>& priors);

  Occurrences occurrences_;
  TopicOptions options_;
  std::vector<std::vector<int>> prior_words_;
  std::vector<double> prior_distances_;      ///< from a topic with no word in common
  std::vector<std::vector<Share>> by_word_;  ///< of the prior topics
  std::map<WordPair, double> pmi_;
  /// For each topic, the prior topics that it last matched and what they gave.
  std::vector<std::pair<std::vector<int>, std::vector<Promotion>>> mined_;
};

}  // namespace kan::topics
