#include "papers/topics/sampler.hpp"

#include <algorithm>
#include <numeric>

namespace kan::topics {

std::vector<Ranking> rank_words(std::span<const float> weights, int topics, std::size_t count) {
  std::vector<Ranking> rankings(topics);
  std::vector<float> floors(topics, -1);
  const auto words = static_cast<int>(weights.size() / topics);
  for (int word = 0; word < words; ++word) {
    for (int topic = 0; topic < topics; ++topic) {
      const float weight = weights[static_cast<std::size_t>(word) * topics + topic];
      if (weight <= floors[topic]) continue;
      Ranking& ranking = rankings[topic];
      if (ranking.size() == count) ranking.pop_back();
      ranking.emplace(
          std::ranges::upper_bound(ranking, weight, std::greater(), &std::pair<int, float>::second),
          word, weight);
      if (ranking.size() == count) floors[topic] = ranking.back().second;
    }
  }
  return rankings;
}

Sampler::Sampler(const Corpus& corpus, int topics, float alpha, float beta,
                 std::vector<int> assignments)
    : corpus_(corpus),
      topics_(topics),
      alpha_(alpha),
      beta_(beta),
      assignments_(std::move(assignments)),
      inverses_(topics) {
  promote({});
}

void Sampler::promote(const std::vector<Promotion>& promotions) {
  const auto cell = [&](std::size_t word, int topic) { return word * topics_ + topic; };
  first_links_.assign(corpus_.words.size() * topics_ + 1, 0);
  for (const auto& [topic, one, other, weight] : promotions) {
    ++first_links_[cell(one, topic)];
    ++first_links_[cell(other, topic)];
  }
  std::partial_sum(first_links_.begin(), first_links_.end(), first_links_.begin());
  links_.resize(2 * promotions.size());
  for (const auto& [topic, one, other, weight] : promotions) {
    links_[--first_links_[cell(one, topic)]] = {cell(other, topic), weight};
    links_[--first_links_[cell(other, topic)]] = {cell(one, topic), weight};
  }

  count();
  std::vector<float> promoted;
  for (const auto& [topic, one, other, weight] : promotions) {
    promoted.insert(promoted.end(),
                    {weight * urn_[cell(other, topic)], weight * urn_[cell(one, topic)]});
  }
  auto amount = promoted.begin();
  for (const auto& [topic, one, other, weight] : promotions) {
    for (const int word : {one, other}) {
      urn_[cell(word, topic)] += *amount;
      totals_[topic] += *amount++;
    }
  }
  std::ranges::transform(totals_, inverses_.begin(),
                         [](double total) { return 1 / static_cast<float>(total); });
}

void Sampler::count() {
  urn_.assign(corpus_.words.size() * topics_, 0);
  totals_.assign(topics_, beta_ * static_cast<double>(corpus_.words.size()));
  for (std::size_t i = 0; i < assignments_.size(); ++i) {
    ++urn_[corpus_.tokens[i] * topics_ + assignments_[i]];
    ++totals_[assignments_[i]];
  }
}

template <bool Promotes>
inline void Sampler::move(std::size_t word, int topic, float amount) {
  const std::size_t cell = word * topics_ + topic;
  urn_[cell] += amount;
  float moved = amount;
  if constexpr (Promotes) {
    for (std::uint32_t link = first_links_[cell]; link < first_links_[cell + 1]; ++link) {
      urn_[links_[link].cell] += amount * links_[link].weight;
      moved += amount * links_[link].weight;
    }
  }
  inverses_[topic] = 1 / static_cast<float>(totals_[topic] += moved);
}

template <bool Promotes>
void Sampler::sweep_tokens(Key key) {
  Random random(key);
  std::vector<float> in_sentence(topics_, alpha_);
  std::vector<float> reach(topics_);
  for (std::size_t sentence = 0; sentence < corpus_.sentences(); ++sentence) {
    const auto words = corpus_.sentence(sentence);
    const auto topics = std::span(assignments_).subspan(corpus_.starts[sentence], words.size());
    for (const int topic : topics) ++in_sentence[topic];
    for (std::size_t i = 0; i < words.size(); ++i) {
      --in_sentence[topics[i]];
      move<Promotes>(words[i], topics[i], -1);
      const float* const counts = &urn_[words[i] * topics_];
      float total = 0;
      for (std::size_t topic = 0; topic < topics_; ++topic) {
        reach[topic] = total += in_sentence[topic] * (counts[topic] + beta_) * inverses_[topic];
      }
      // Counted, not searched for: the branch of a search cannot be predicted.
      const float draw = static_cast<float>(random.uniform()) * total;
      int chosen = 0;
      for (std::size_t topic = 0; topic + 1 < topics_; ++topic)
        chosen += reach[topic] <= draw ? 1 : 0;
      ++in_sentence[topics[i] = chosen];
      move<Promotes>(words[i], chosen, 1);
    }
    for (const int topic : topics) in_sentence[topic] = alpha_;
  }
}

void Sampler::sweep(Key key) {
  links_.empty() ? sweep_tokens<false>(key) : sweep_tokens<true>(key);
}

void Sampler::add_probabilities(std::span<float> sums) const {
  for (std::size_t cell = 0; cell < urn_.size(); ++cell)
    sums[cell] += (urn_[cell] + beta_) * inverses_[cell % topics_];
}

}  // namespace kan::topics
