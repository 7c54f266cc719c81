#include "clients/aspects/learn_tagger.hpp"

#include <algorithm>

#include "clients/aspects/crf.hpp"
#include "clients/ridge.hpp"

namespace kan::aspects {
namespace {

Labelling labels_of(const SentenceWords& words, const std::vector<Stretch>& aspects) {
  Labelling labels(words.size(), outside);
  for (const Stretch& aspect : aspects) {
    for (std::size_t i = 0, marked = 0; i < words.size(); ++i) {
      if (words.places[i].begin >= aspect.end || words.places[i].end <= aspect.begin) continue;
      if (labels[i] == outside) labels[i] = marked == 0 ? beginning : inside;
      ++marked;
    }
  }
  return labels;
}

/// The head and the lexicon of all but one domain, or of all for null.
Tagger without(const TaggedDomain* left_out, std::span<const TaggedDomain* const> domains) {
  constexpr double penalty = 6;
  Tagger tagger;
  std::vector<analytic::Part> parts;
  for (const TaggedDomain* domain : domains) {
    if (domain == left_out) continue;
    parts.push_back({&domain->sums, {outside, beginning, inside}});
    for (const auto& [word, own] : domain->lexicon) {
      Familiarity& known = tagger.lexicon[word];
      known = {known.uses + own.uses, known.uses_as_aspect + own.uses_as_aspect, known.domains + 1,
               known.domains_as_aspect + (own.uses_as_aspect > 0 ? 1 : 0)};
    }
  }
  tagger.head = ridge_head(merge(parts, label_count), penalty);
  return tagger;
}

}  // namespace

TaggedDomain::TaggedDomain(const SentenceEncoder& encoder, std::span<const MarkedSentence> marked)
    : sentences(marked.size()) {
  std::vector<std::vector<Piece>> pieces(marked.size());
  std::vector<std::vector<std::int32_t>> tokens(marked.size());
  for (std::size_t i = 0; i < marked.size(); ++i)
    tokens[i] = encoder.pretrained().tokenise(marked[i].text, &pieces[i]).tokens;
  encoder.for_each_text(std::vector<TokenIds>(tokens.begin(), tokens.end()), Pooling::none,
                        [&](std::size_t i, std::span<const float> states) {
                          sentences[i] = {marked[i].text, pieces[i], states};
                        });

  const std::size_t width = encoder.pretrained().width();
  std::vector<double> totals(analytic::totals_size(label_count, width));
  std::vector<float> vectors;
  std::vector<int> classes;
  for (std::size_t i = 0; i < marked.size(); ++i) {
    const SentenceWords& words = sentences[i];
    const Labelling& own = labels.emplace_back(labels_of(words, marked[i].aspects));
    for (std::size_t word = 0; word < words.size(); ++word) {
      Familiarity& known = lexicon[words.hashes[word]];
      ++known.uses;
      known.uses_as_aspect += own[word] == outside ? 0 : 1;
    }
    vectors.insert(vectors.end(), words.vectors.begin(), words.vectors.end());
    classes.insert(classes.end(), own.begin(), own.end());
    constexpr std::size_t rows_at_once = 2048;
    if (classes.size() < rows_at_once && i + 1 < marked.size()) continue;
    analytic::add_rows(std::exchange(vectors, {}), std::exchange(classes, {}), label_count, totals);
  }
  sums = analytic::Sums::from_totals(totals, label_count, width);
}

Tagger learn_tagger(std::span<const TaggedDomain* const> domains) {
  constexpr double penalty = 3;
  constexpr int most_steps = 80;
  std::vector<Chain> chains;
  std::vector<Labelling> labels;
  for (const TaggedDomain* domain : domains) {
    const Tagger others = without(domain, domains);
    for (const SentenceWords& words : domain->sentences)
      chains.push_back(others.features_of(words));
    labels.insert(labels.end(), domain->labels.begin(), domain->labels.end());
  }
  Tagger tagger = without(nullptr, domains);
  tagger.weights = fit_crf(chains, labels, feature_buckets, penalty, most_steps);
  return tagger;
}

}  // namespace kan::aspects
