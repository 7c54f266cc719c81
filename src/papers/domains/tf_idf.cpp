#include "papers/domains/tf_idf.hpp"

#include <algorithm>
#include <cmath>

namespace kan {

Sparse count_words(const Words& review) {
  Words sorted = review;
  std::ranges::sort(sorted);
  Sparse counts;
  for (const std::uint32_t word : sorted) {
    if (counts.empty() || counts.back().first != word) counts.emplace_back(word, 0);
    ++counts.back().second;
  }
  return counts;
}

TfIdf::TfIdf(std::span<const Sparse> counts, bool damped)
    : unmet_weight_(damped ? std::log(static_cast<float>(counts.size())) : 0) {
  std::unordered_map<std::uint32_t, int> reviews_with;
  for (const Sparse& review : counts) {
    for (const auto& entry : review) ++reviews_with[entry.first];
  }
  // By hash, since the order in which words were met would spell out the first reviews.
  std::vector<std::pair<std::uint32_t, int>> words(reviews_with.begin(), reviews_with.end());
  std::ranges::sort(words);
  for (const auto& [word, reviews] : words) {
    columns_[word] = static_cast<std::uint32_t>(weights_.size());
    weights_.push_back(static_cast<float>(std::log(static_cast<double>(counts.size()) / reviews)));
  }
}

TfIdf::TfIdf(const State& state) : weights_(state.get<Array<float>>("idf").values) {
  const auto& words = state.get<Array<std::int64_t>>("words").values;
  if (state.entries().contains("unmet_idf"))
    unmet_weight_ = static_cast<float>(state.real("unmet_idf"));
  for (const std::int64_t word : words) columns_.emplace(word, columns_.size());
  if (words.size() != size() || columns_.size() != size()) {
    throw InputError("the words and their weights do not fit each other");
  }
}

State TfIdf::save() const {
  Array<std::int64_t> words{{std::ssize(weights_)}, std::vector<std::int64_t>(size())};
  for (const auto& [word, column] : columns_) words.values[column] = word;
  State state;
  state.set("idf", Array<float>{words.shape, weights_});
  if (unmet_weight_ > 0) state.set_real("unmet_idf", unmet_weight_);
  state.set("words", std::move(words));
  return state;
}

Sparse TfIdf::vectorise(const Sparse& counts) const {
  Sparse vector;
  float squares = 0;
  for (const auto& [word, count] : counts) {
    const auto column = columns_.find(word);
    const bool is_met = column != columns_.end();
    const float value = (unmet_weight_ > 0 ? 1 + std::log(count) : count) *
                        (is_met ? weights_[column->second] : unmet_weight_);
    if (is_met && value != 0) vector.emplace_back(column->second, value);
    squares += value * value;
  }
  for (auto& entry : vector) entry.second /= std::sqrt(squares);
  return vector;
}

double dot(const Sparse& sparse, std::span<const float> dense) {
  double total = 0;
  for (const auto& [column, value] : sparse) total += value * dense[column];
  return total;
}

}  // namespace kan
