#include "clients/aspects/first_heads.hpp"
#include <algorithm>
#include <unordered_map>
#include "clients/aspects/list.hpp"
#include "clients/head.hpp"
#include "clients/stored.hpp"
#include "encoder/focus.hpp"
#include "text/tokenizer.hpp"

namespace kan::aspects {

namespace {

// Stored heads depend on the features here, and on their order.

/// Features share this many weights, by their hashes.
constexpr std::size_t feature_buckets = 1 << 13;

/// What the products that the heads learned from say of a word.
struct Familiarity {
  std::int64_t uses = 0;
  std::int64_t uses_as_aspect = 0;
  std::int64_t domains = 0;
  std::int64_t domains_as_aspect = 0;
};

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

analytic::Head read_head(State state, std::int64_t classes, std::int64_t width) {
  using analytic::take;
  return {take<float>(state, "weight", {classes, width}), take<float>(state, "bias", {classes}),
          take<float>(state, "centre", {width})};
}

class FirstHeads final : public Marker {
 public:
  FirstHeads(State& state, std::int64_t width)
      : words_(read_head(state.extract("words"), label_count, width)),
        sentiment_(read_head(state.extract("sentiment"), 2, width)),
        weights_(
            analytic::take<double>(state, "chain", {label_count + feature_buckets, label_count})) {
    constexpr std::int64_t columns = 5;
    const std::int64_t words =
        std::ssize(state.get<Array<std::int64_t>>("lexicon").values) / columns;
    const auto table = analytic::take<std::int64_t>(state, "lexicon", {words, columns});
    for (auto row = table.begin(); row != table.end(); row += columns)
      lexicon_[row[0]] = {row[1], row[2], row[3], row[4]};
  }

  [[nodiscard]] Marking mark(const EncodedSentence& sentence) const override {
    constexpr float never = -1000;
    const auto judge = [&](std::span<const Stretch> places) {
      const std::vector<float> sides = sentiment_.logits(
          focused_vector(sentence.states, focus_on(places, sentence.text, sentence.pieces)));
      return std::vector{sides[0], never, sides[1]};
    };
    return {likely_spans(weights_, scores_of(weights_, features_of(sentence)), doubtful), judge};
  }

  [[nodiscard]] double sure_from(std::string_view phrase) const override {
    return is_usual(aspect_key(phrase)) ? doubtful : 0.26;
  }

 private:
  [[nodiscard]] Chain features_of(const EncodedSentence& sentence) const;

  analytic::Head words_;      ///< regresses each word's label on its vector
  analytic::Head sentiment_;  ///< negative and positive
  std::vector<double> weights_;
  std::unordered_map<std::uint32_t, Familiarity> lexicon_;
};

Chain FirstHeads::features_of(const EncodedSentence& sentence) const {
  const SentenceWords& words = sentence.words;
  std::vector<std::uint32_t> hashes;
  hashes.reserve(words.places.size());
  for (const Stretch& place : words.places)
    hashes.push_back(word_hash(aspect_key(place.of(sentence.text))));
  constexpr std::int64_t many_domains = 10;
  constexpr std::size_t margin = 2;
  std::vector<Evidence> evidence(words.size() + 2 * margin, {.common_word = 1});
  double highest = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::vector<float> scores = words_.logits(words.vector(i));
    Evidence& word = evidence[margin + i] = {1 - scores[outside], scores[inside]};
    if (const auto found = lexicon_.find(hashes[i]); found != lexicon_.end())
      word.known = found->second;
    if (word.known.domains >= many_domains) word.common_word = hashes[i];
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
    const auto earlier = std::span(hashes).first(i);
    features.add_next(std::ranges::count(earlier, hashes[i]) > 0 ? 1 : 0);
    chain.push_back(std::move(features.found));
  }
  return chain;
}

}  // namespace

std::unique_ptr<Marker> read_first_heads(State& state, std::int64_t width) {
  return std::make_unique<FirstHeads>(state, width);
}

}  // namespace kan::aspects
