#include "papers/domains/word_counts.hpp"

#include <algorithm>
#include <cmath>

#include "papers/domains/tf_idf.hpp"

namespace kan {

WordCounts::WordCounts(std::span<const Domain> domains) {
  for (const Domain& domain : domains) add(domain);
}

WordCounts::WordCounts(const State& state, std::size_t domains) : counts_(domains) {
  for (std::size_t domain = 0; domain < domains; ++domain) {
    const State own = state.group(fmt::format("counts/{}", domain));
    const auto& table = own.get<Array<std::int64_t>>("words").values;
    const std::int64_t reviews = own.integer("reviews");
    if (reviews < 1 || table.size() % 2 != 0) throw InputError("a domain's counts are not whole");
    counts_[domain].reviews = static_cast<double>(reviews);
    for (std::size_t at = 0; at < table.size(); at += 2)
      counts_[domain].with_word[table[at]] =
          static_cast<double>(std::clamp<std::int64_t>(table[at + 1], 1, reviews));
  }
}

void WordCounts::add(const Domain& domain) {
  Counts& counts = counts_.emplace_back(Counts{static_cast<double>(domain.train.size())});
  for (const Words& review : domain.train) {
    for (const auto& entry : count_words(review)) ++counts.with_word[entry.first];
  }
  lengths_.clear();
}

State WordCounts::save() const {
  State state;
  for (std::size_t domain = 0; domain < counts_.size(); ++domain) {
    Array<std::int64_t> table{{std::ssize(counts_[domain].with_word), 2}, {}};
    for (const auto& [word, reviews] : counts_[domain].with_word)
      table.values.insert(table.values.end(), {word, std::llround(reviews)});
    state.set(fmt::format("counts/{}/words", domain), std::move(table));
    state.set_integer(fmt::format("counts/{}/reviews", domain),
                      std::llround(counts_[domain].reviews));
  }
  return state;
}

void WordCounts::make_centres() {
  reviews_ = 0;
  words_.clear();
  usual_cosines_.clear();
  for (const Counts& counts : counts_) {
    reviews_ += counts.reviews;
    for (const auto& [word, reviews] : counts.with_word) words_[word].reviews += reviews;
  }
  for (const Counts& counts : counts_) {
    double squares = 1e-30;
    double own_product = 0;
    double own_squares = 1e-30;
    for (auto& [hash, word] : words_) {
      const auto found = counts.with_word.find(hash);
      const double own = found == counts.with_word.end() ? 0 : found->second;
      const double idf = std::log(reviews_ / word.reviews);
      const double others = (word.reviews - own) / std::max(1.0, reviews_ - counts.reviews);
      const auto contrast = [&](double share) {
        return (share - others) * std::sqrt(idf / (share + others + 0.01));
      };
      squares += std::pow(word.in_centres.emplace_back(contrast(own / counts.reviews)), 2);
      // A review is left out of the centre that it is compared with.
      own_product += own / counts.reviews * idf * contrast(std::max(0.0, own - 1) / counts.reviews);
      own_squares += own / counts.reviews * idf * idf;
    }
    usual_cosines_.push_back(own_product / lengths_.emplace_back(std::sqrt(squares)) /
                             std::sqrt(own_squares));
  }
}

std::vector<Verdict> WordCounts::recognise(std::span<const Words> reviews) {
  constexpr double least_share_of_usual = 0.7;
  if (lengths_.empty()) make_centres();
  std::vector<Verdict> verdicts;
  verdicts.reserve(reviews.size());
  for (const Words& review : reviews) {
    std::vector<double> products(counts_.size());
    double squares = 1e-30;
    for (const auto& [hash, count] : count_words(review)) {
      const auto word = words_.find(hash);
      const double value = (1 + std::log(count)) *
                           std::log(reviews_ / (word == words_.end() ? 1 : word->second.reviews));
      squares += value * value;
      for (std::size_t i = 0; word != words_.end() && i < products.size(); ++i)
        products[i] += value * word->second.in_centres[i] / lengths_[i];
    }
    const auto best = std::ranges::max_element(products) - products.begin();
    const double cosine = std::max(0.0, products[best] / std::sqrt(squares));
    const double score =
        cosine / (cosine + least_share_of_usual * std::max(1e-3, usual_cosines_[best]));
    verdicts.push_back({static_cast<int>(best), score, score >= 0.5});
  }
  return verdicts;
}

}  // namespace kan
