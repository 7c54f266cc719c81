#include "clients/aspects/tagger.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "encoder/sentence_encoder.hpp"
#include "text/tokenizer.hpp"

// Stored heads depend on the features here, and on their order.
namespace kan::aspects {
namespace {

/// One word's features.
class Features {
 public:
  void add(std::uint64_t value) {
    constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
    found.push_back(((value + 1) * golden + kind_) * golden >> 40 & (feature_buckets - 1));
  }
  void add_next(std::uint64_t value) {
    ++kind_;
    add(value);
  }
  /// One for each step that `value` has reached, so that the CRF can fit any curve to it.
  void add_steps(double value, std::initializer_list<double> steps) {
    ++kind_;
    for (std::uint64_t number = 0; const double step : steps) {
      if (value >= step) add(number++);
    }
  }

  std::vector<std::uint32_t> found;

 private:
  std::uint64_t kind_ = 0;
};

struct Evidence {
  double aspect = -1;  ///< the head's score for beginning or inside
  double inside = -1;
  Familiarity known;
  std::uint32_t common_word = 0;  ///< its hash, if many domains use it
};

double share_as_aspect(const Familiarity& known) {
  return static_cast<double>(known.uses_as_aspect) / static_cast<double>(known.uses + 1);
}

void add_own(const Evidence& word, Features& features) {
  const Familiarity& known = word.known;
  features.add_steps(word.aspect,
                     {0, .03, .06, .1, .14, .18, .22, .26, .3, .35, .4, .47, .55, .65});
  features.add_steps(word.inside, {0, .02, .04, .07, .1, .14, .2, .3});
  features.add_steps(share_as_aspect(known), {.02, .06, .12, .2, .35, .5});
  features.add_steps(static_cast<double>(known.domains_as_aspect), {1, 2, 4});
  features.add_steps(known.uses_as_aspect == 0 ? static_cast<double>(known.uses) : 0,
                     {1, 3, 10, 40});
}

void add_neighbour(const Evidence& word, Features& features) {
  features.add_steps(word.aspect, {.05, .1, .17, .25, .35, .5});
  features.add_steps(word.inside, {.04, .1, .2});
  features.add_steps(share_as_aspect(word.known), {.1, .3});
  features.add_next(word.common_word);
}

}  // namespace

SentenceWords::SentenceWords(std::string_view sentence, std::span<const Piece> pieces,
                             std::span<const float> states) {
  const std::size_t width = states.size() / pieces.size();
  for (std::size_t token = 0; token < pieces.size(); ++token) {
    const std::string_view spelled =
        trim(sentence.substr(pieces[token].begin, pieces[token].end - pieces[token].begin));
    if (spelled.empty()) continue;
    const auto begin = static_cast<std::size_t>(spelled.data() - sentence.data());
    if (places.empty() || begin > places.back().end ||
        (begin == places.back().end && !is_inside_word(sentence, begin))) {
      places.push_back({begin, begin});
      vectors.resize(vectors.size() + width);
    }
    places.back().end = std::max(places.back().end, begin + spelled.size());
    const std::span sum = std::span(vectors).last(width);
    std::ranges::transform(sum, states.subspan(token * width, width), sum.begin(), std::plus());
  }
  for (std::size_t word = 0; word < size(); ++word) {
    hashes.push_back(word_hash(aspect_key(places[word].of(sentence))));
    scale_to_unit(vector(word), std::span(vectors).subspan(word * width, width));
  }
}

Chain Tagger::features_of(const SentenceWords& words) const {
  constexpr std::int64_t many_domains = 10;
  constexpr std::size_t margin = 2;
  std::vector<Evidence> evidence(words.size() + 2 * margin, {.common_word = 1});
  double highest = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::vector<float> scores = head.logits(words.vector(i));
    Evidence& word = evidence[margin + i] = {1 - scores[outside], scores[inside]};
    if (const auto found = lexicon.find(words.hashes[i]); found != lexicon.end())
      word.known = found->second;
    if (word.known.domains >= many_domains) word.common_word = words.hashes[i];
    highest = std::max(highest, word.aspect);
  }
  Chain chain;
  chain.reserve(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t at = margin + i;
    Features features;
    add_own(evidence[at], features);
    for (const std::size_t near : {at - 1, at + 1}) add_neighbour(evidence[near], features);
    for (const std::size_t far : {at - 2, at + 2})
      features.add_steps(evidence[far].aspect, {.15, .3});
    features.add_steps(highest - evidence[at].aspect, {1e-9, .05, .1, .2, .3});
    features.add_steps(static_cast<double>(words.size()), {0, 6, 10, 15, 22, 32, 48});
    const auto earlier = std::span(words.hashes).first(i);
    features.add_next(std::ranges::count(earlier, words.hashes[i]) > 0 ? 1 : 0);
    chain.push_back(std::move(features.found));
  }
  return chain;
}

}  // namespace kan::aspects
