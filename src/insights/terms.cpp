#include "insights/terms.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "clients/aspects/list.hpp"
#include "insights/synonyms.hpp"
#include "text/normalise.hpp"

namespace kan::insights {
namespace {

constexpr std::size_t most_terms = 12'000;
constexpr std::size_t most_spellings = 8;

void keep_best(std::vector<Quote>& quotes, Quote quote) {
  constexpr std::size_t most_quotes = 3;
  if (std::ranges::any_of(quotes, [&](auto& kept) { return kept.sentence == quote.sentence; }))
    return;
  quotes.insert(std::ranges::upper_bound(quotes, quote.merit, std::greater(), &Quote::merit),
                std::move(quote));
  if (quotes.size() > most_quotes) quotes.pop_back();
}

/// Plainly about the aspect, plainly for or against, and of a length that says something.
double merit_of(const AspectOpinion& opinion) {
  constexpr double ideal_bytes = 80;
  const auto bytes = static_cast<double>(opinion.sentence.end - opinion.sentence.begin);
  return std::pow(std::abs(opinion.lean), 4) * std::sqrt(opinion.confidence) /
         (1 + std::pow(std::log(bytes / ideal_bytes), 2));
}

bool is_frequent(const Term& term) {
  return term.sure_opinions >= 3 && 5 * term.sure_opinions >= term.opinions;
}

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

std::uint64_t number_of(const std::string& key) { return Hasher().add(key).value(); }

}  // namespace

std::uint64_t Terms::add(const AspectOpinion& opinion, std::string_view review, std::int64_t line) {
  if (terms_.size() >= most_terms) forget_rarest();
  const std::string spelling = fold_characters(opinion.place.of(review));
  const bool listed = !opinion.listed_as.empty();
  const std::string key = aspect_key(listed ? opinion.listed_as : spelling);
  Term& term = terms_[number_of(key)];
  term.key = key;
  term.listed = term.listed || listed;
  term.is_in_vocabulary = term.is_in_vocabulary || opinion.is_in_vocabulary;
  ++term.opinions;
  term.expected += opinion.confidence;
  if (!aspects::is_usual(key) &&
      leads_to_quality(Stretch{opinion.sentence.begin, opinion.place.begin}.of(review)))
    ++term.as_quality;
  // The client's name for it outnumbers any other.
  if (listed) term.spellings[opinion.listed_as] = term.opinions + 1;
  if (term.spellings.size() < most_spellings || term.spellings.contains(spelling))
    ++term.spellings[spelling];
  if (opinion.is_sure) ++term.sure_opinions;
  term.meaning.resize(std::max(term.meaning.size(), opinion.meaning.size()));
  std::ranges::transform(opinion.meaning, term.meaning, term.meaning.begin(), std::plus());
  if (opinion.lean != 0) {
    const std::size_t start = opinion.sentence.begin;
    keep_best(opinion.lean > 0 ? term.praise : term.complaints,
              {std::string(opinion.sentence.of(review)),
               {opinion.place.begin - start, opinion.place.end - start},
               line,
               merit_of(opinion)});
  }
  return number_of(key);
}

void Terms::forget_rarest() {
  std::vector<std::pair<double, std::uint64_t>> ranked;
  ranked.reserve(terms_.size());
  for (const auto& [number, term] : terms_) ranked.emplace_back(term.expected, number);
  std::ranges::sort(ranked);
  for (std::size_t i = 0; i < ranked.size() / 3; ++i) {
    forgotten_mentions_ += terms_.at(ranked[i].second).sure_opinions;
    terms_.erase(ranked[i].second);
  }
}

Grouping Terms::group(std::int64_t reviews) const {
  std::vector<const Term*> ranked;
  for (const auto& [number, term] : terms_) {
    if (term.listed || (term.sure_opinions > 0 && 2 * term.as_quality < term.opinions))
      ranked.push_back(&term);
  }
  std::ranges::sort(ranked, {}, [](const Term* term) {
    return std::tuple(!term->listed, -term->expected, std::string_view(term->key));
  });
  Grouping grouping{.mentions_left_out = forgotten_mentions_};
  for (; ranked.size() > most_grouped; ranked.pop_back())
    grouping.mentions_left_out += ranked.back()->sure_opinions;
  const std::vector<std::size_t> leaders = find_leaders(ranked);

  // In a handful of reviews, one mention is worth showing.
  constexpr std::int64_t few_reviews = 40;
  std::vector<std::int64_t> support(ranked.size());
  for (std::size_t i = 0; i < ranked.size(); ++i)
    support[leaders[i]] +=
        ranked[i]->sure_opinions + (ranked[i]->listed || reviews < few_reviews ? 2 : 0);
  std::map<std::size_t, std::size_t> aspect_of;
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    if (support[leaders[i]] < 2) continue;
    const Term& term = *ranked[i];
    const auto [place, is_new] = aspect_of.emplace(leaders[i], grouping.aspects.size());
    if (is_new) grouping.aspects.push_back({usual_spelling(*ranked[leaders[i]])});
    Aspect& aspect = grouping.aspects[place->second];
    grouping.terms[number_of(term.key)] = {place->second, is_frequent(term)};
    for (const auto& [spelling, count] : term.spellings) {
      if (spelling != aspect.name && aspect.spellings.size() < 2 * most_spellings)
        aspect.spellings.push_back(spelling);
    }
    for (const Quote& quote : term.praise) keep_best(aspect.praise, quote);
    for (const Quote& quote : term.complaints) keep_best(aspect.complaints, quote);
  }
  return grouping;
}

}  // namespace kan::insights
