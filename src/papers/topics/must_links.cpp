#include "papers/topics/must_links.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace kan::topics {
namespace {

constexpr double missing = 1e-6;

}  // namespace

std::vector<WordPair> frequent_pairs(const std::vector<std::vector<int>>& sets, int support) {
  std::vector<int> all;
  for (const auto& set : sets) all.insert(all.end(), set.begin(), set.end());
  std::ranges::sort(all);
  std::vector<int> frequent;
  for (std::size_t i = support - 1; i < all.size(); ++i) {
    if (all[i] == all[i + 1 - support] && (frequent.empty() || frequent.back() != all[i]))
      frequent.push_back(all[i]);
  }
  const std::size_t count = frequent.size();
  std::vector<int> together(count * count);
  std::vector<std::size_t> places;
  for (const auto& set : sets) {
    places.clear();
    for (const int word : set) {
      const auto found = std::ranges::lower_bound(frequent, word);
      if (found != frequent.end() && *found == word) places.push_back(found - frequent.begin());
    }
    for (const std::size_t one : places) {
      for (const std::size_t other : places) together[one * count + other] += one < other ? 1 : 0;
    }
  }
  std::vector<WordPair> pairs;
  for (std::size_t cell = 0; cell < together.size(); ++cell) {
    if (together[cell] >= support)
      pairs.emplace_back(frequent[cell / count], frequent[cell % count]);
  }
  return pairs;
}

LinkMiner::LinkMiner(const Corpus& corpus, const Topics& priors, TopicOptions options)
    : occurrences_(corpus), options_(std::move(options)), by_word_(corpus.words.size()) {
  std::unordered_map<std::string_view, int> numbers;
  for (int word = 0; word < std::ssize(corpus.words); ++word)
    numbers.emplace(corpus.words[word], word);
  for (const Topic& prior : priors) {
    Ranking known;
    for (const auto& [word, probability] :
         std::span(prior).first(std::min(top_words, prior.size()))) {
      if (numbers.contains(word)) known.emplace_back(numbers[word], probability);
    }
    // With no word at all it would be near to anything.
    if (known.empty()) continue;
    const std::vector<Share> shares = shares_of(known, static_cast<int>(prior_words_.size()), 0);
    prior_words_.emplace_back();
    prior_distances_.push_back(0);
    for (std::size_t i = 0; i < known.size(); ++i) {
      by_word_[known[i].first].push_back(shares[i]);
      prior_words_.back().push_back(known[i].first);
      prior_distances_.back() += shares[i].if_missing;
    }
  }
}

std::vector<LinkMiner::Share> LinkMiner::shares_of(const Ranking& topic, int owner,
                                                   double smoothing) {
  double total = 0;
  for (const auto& entry : topic) total += entry.second + smoothing;
  std::vector<Share> shares;
  for (const auto& entry : topic) {
    const double probability = (entry.second + smoothing) / total;
    const double logarithm = std::log(probability);
    shares.push_back(
        {owner, probability, logarithm, (probability - missing) * (logarithm - std::log(missing))});
  }
  return shares;
}

// KL(p, q) + KL(q, p) is the sum of (p - q) ln(p / q). It starts from that of topics with no word
// in common, and is corrected for each that they share.
std::vector<int> LinkMiner::match(const std::vector<Ranking>& topics) const {
  std::vector<int> nearest(prior_words_.size(), -1);
  std::vector<double> least(nearest.size(), std::nextafter(2 * options_.farthest, 1e300));
  std::vector<double> distances;
  for (int topic = 0; topic < std::ssize(topics); ++topic) {
    const std::vector<Share> shares = shares_of(topics[topic], topic, options_.beta);
    distances = prior_distances_;
    double apart = 0;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const Share& own = shares[i];
      apart += own.if_missing;
      for (const Share& prior : by_word_[topics[topic][i].first]) {
        distances[prior.owner] +=
            (own.probability - prior.probability) * (own.logarithm - prior.logarithm) -
            own.if_missing - prior.if_missing;
      }
    }
    for (std::size_t prior = 0; prior < nearest.size(); ++prior) {
      if (distances[prior] + apart >= least[prior]) continue;
      least[prior] = distances[prior] + apart;
      nearest[prior] = topic;
    }
  }
  return nearest;
}

std::vector<Promotion> LinkMiner::promotions(const std::vector<Ranking>& topics) {
  std::vector<std::vector<int>> matched(topics.size());
  const std::vector<int> nearest = match(topics);
  for (int prior = 0; prior < std::ssize(nearest); ++prior) {
    if (nearest[prior] >= 0) matched[nearest[prior]].push_back(prior);
  }
  mined_.resize(topics.size());
  std::vector<Promotion> all;
  for (int topic = 0; topic < std::ssize(topics); ++topic) {
    if (mined_[topic].first != matched[topic])
      mined_[topic] = {matched[topic], mine(topic, matched[topic])};
    std::ranges::copy(mined_[topic].second, std::back_inserter(all));
  }
  return all;
}

std::vector<Promotion> LinkMiner::mine(int topic, const std::vector<int>& priors) {
  std::vector<std::vector<int>> sets(priors.size());
  std::ranges::transform(priors, sets.begin(), [&](int prior) { return prior_words_[prior]; });
  const auto share = static_cast<int>(
      std::ceil(options_.support_share * static_cast<double>(priors.size()) - 1e-9));
  std::vector<Promotion> found;
  for (const WordPair& pair : frequent_pairs(sets, std::max(options_.least_support, share))) {
    const auto [known, is_new] = pmi_.try_emplace(pair);
    if (is_new) known->second = occurrences_.pmi(pair.first, pair.second);
    // A link that this domain's own sentences do not bear out is dropped.
    if (options_.mu * known->second > 0)
      found.push_back(
          {topic, pair.first, pair.second, static_cast<float>(options_.mu * known->second)});
  }
  return found;
}

}  // namespace kan::topics
