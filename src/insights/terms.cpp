#include "insights/terms.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "clients/aspects/list.hpp"
#include "insights/synonyms.hpp"
#include "text/normalise.hpp"

namespace kan::insights {
namespace {

constexpr std::size_t most_terms = 12'000;
constexpr std::size_t most_spellings = 8;

/// Whether what follows these words says what something is like, as in "was small" and "was cold
/// and damp". The labelled products count some such words as aspects, which no reader would.
bool leads_to_quality(std::string_view before) {
  constexpr std::array links{"is",     "was",   "are",    "were",  "be",  "very", "so", "too",
                             "really", "quite", "pretty", "super", "not", "it's", "'s"};
  const std::string lower = ascii_lower(trim(before));
  const auto words = split(lower, ' ');
  const auto is_link = [&](std::size_t from_end) {
    return words.size() > from_end &&
           std::ranges::count(links, words[words.size() - 1 - from_end]) > 0;
  };
  // But "my only complaint is" leads to a thing.
  constexpr std::array verdicts{"complaint", "problem",   "issue", "gripe", "downside",
                                "drawback",  "highlight", "thing", "part"};
  if (words.size() > 1 && std::ranges::count(verdicts, words[words.size() - 2]) > 0) return false;
  return is_link(0) || (lower.ends_with(" and") && is_link(2));
}

std::string key_of(const Mention& mention) {
  return aspect_key(mention.listed_as.empty() ? mention.text : mention.listed_as);
}

}  // namespace

std::optional<std::size_t> Grouping::aspect_of(const Mention& mention) const {
  const auto found = by_key.find(key_of(mention));
  return found == by_key.end() ? std::nullopt : std::optional(found->second);
}

void Terms::add(const Mention& mention, std::string_view review) {
  if (terms_.size() >= most_terms) forget_rarest();
  const std::string spelling = fold_characters(mention.text);
  const std::string key = key_of(mention);
  Term& term = terms_[key];
  term.key = key;
  term.listed = term.listed || !mention.listed_as.empty();
  term.is_in_vocabulary = term.is_in_vocabulary || mention.is_in_vocabulary;
  ++term.opinions;
  if (!aspects::is_usual(key) &&
      leads_to_quality(Stretch{mention.sentence.begin, mention.place.begin}.of(review)))
    ++term.as_quality;
  // The client's name for it outnumbers any other.
  if (!mention.listed_as.empty()) term.spellings[mention.listed_as] = term.opinions + 1;
  if (term.spellings.size() < most_spellings || term.spellings.contains(spelling))
    ++term.spellings[spelling];
}

void Terms::forget_rarest() {
  std::vector<std::pair<std::int64_t, std::string>> ranked;
  ranked.reserve(terms_.size());
  for (const auto& [key, term] : terms_) ranked.emplace_back(term.opinions, key);
  std::ranges::sort(ranked);
  for (const auto& [opinions, key] : std::span(ranked).first(ranked.size() / 3)) {
    forgotten_mentions_ += opinions;
    terms_.erase(key);
  }
}

Grouping Terms::group(std::int64_t reviews) const {
  std::vector<const Term*> ranked;
  for (const auto& [key, term] : terms_) {
    if (term.listed || 2 * term.as_quality < term.opinions) ranked.push_back(&term);
  }
  std::ranges::sort(ranked, {}, [](const Term* term) {
    return std::tuple(!term->listed, -term->opinions, std::string_view(term->key));
  });
  Grouping grouping{.mentions_left_out = forgotten_mentions_};
  for (; ranked.size() > most_grouped; ranked.pop_back())
    grouping.mentions_left_out += ranked.back()->opinions;
  const std::vector<std::size_t> leaders = find_leaders(ranked);

  // In a handful of reviews, one mention is worth showing.
  constexpr std::int64_t few_reviews = 40;
  std::vector<std::int64_t> support(ranked.size());
  for (std::size_t i = 0; i < ranked.size(); ++i)
    support[leaders[i]] +=
        ranked[i]->opinions + (ranked[i]->listed || reviews < few_reviews ? 2 : 0);
  std::map<std::size_t, std::size_t> aspect_of;
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    if (support[leaders[i]] < 2) continue;
    const auto [place, is_new] = aspect_of.emplace(leaders[i], grouping.aspects.size());
    if (is_new) grouping.aspects.push_back({usual_spelling(*ranked[leaders[i]])});
    Subject& aspect = grouping.aspects[place->second];
    grouping.by_key[ranked[i]->key] = place->second;
    for (const auto& [spelling, count] : ranked[i]->spellings) {
      if (spelling != aspect.name) aspect.spellings.push_back(spelling);
    }
  }
  return grouping;
}

}  // namespace kan::insights
