#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/state.hpp"
#include "gru/lsc/options.hpp"
#include "model/learning/task.hpp"

namespace kan::lsc {

using Word = std::int64_t;

/// A review's distinct words, with how often each occurs.
struct Bag {
  std::vector<std::pair<Word, double>> words;
  double length = 0;
  int label = 0;
};

/// Content words leave out stop words, negations, punctuation and small numbers.
enum class Counted : std::uint8_t { content_words, all_words };

Bag bag_of(const Documents& documents, int document, const LscOptions& options,
           Counted counted = Counted::content_words);

/// A number for each word and class.
struct WordTable {
  std::vector<Word> words;  ///< in order
  Array<float> values;      ///< [words, classes]

  [[nodiscard]] int classes() const { return static_cast<int>(values.shape.at(1)); }
  /// Throws InputError if the parts do not fit.
  static WordTable from(State state, std::int64_t classes);
  [[nodiscard]] State save() const;
  /// Empty for a word that is not here.
  [[nodiscard]] std::span<const float> find(Word word) const;
};

struct NaiveBayes {
  WordTable log_likelihoods;
  std::vector<float> log_priors;

  static NaiveBayes take_from(State& tensors, int task);

  /// Fills in every `stride`th document from `first`. Words that it has never met are skipped.
  [[nodiscard]] Array<float> logits(const Documents& documents, const LscOptions& options,
                                    int first = 0, int stride = 1) const;
};

}  // namespace kan::lsc
