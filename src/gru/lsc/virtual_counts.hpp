#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.hpp"
#include "gru/lsc/naive_bayes.hpp"
#include "gru/lsc/options.hpp"

/// LSC's arithmetic. The paper has two classes; with a softmax its formulas serve any number.
namespace kan::lsc {

WordTable count_words(std::span<const Bag> bags, int classes);

/// The counts X that one task's classifier uses in the place of its own.
class VirtualCounts {
 public:
  enum class Source : std::uint8_t { own, past, virtual_counts };

  /// `bags` must outlive it. X starts as the task's counts plus those of `past`.
  VirtualCounts(LscOptions options, std::span<const Bag> bags, const WordTable& own,
                std::span<const WordTable> past);

  /// One pass of stochastic gradient descent over the reviews.
  void train_epoch(Key key);

  /// The mean of P(true class) - P(any other), which training raises.
  [[nodiscard]] double objective() const;

  [[nodiscard]] NaiveBayes classifier(Source source = Source::virtual_counts) const;

  /// -ln P(true class) of one review, and its derivatives by X: [the review's words, classes].
  [[nodiscard]] double loss(int review) const;
  [[nodiscard]] std::vector<double> derivatives(int review) const;
  void nudge(Word word, int label, double amount);

 private:
  [[nodiscard]] std::size_t row_of(Word word) const;
  [[nodiscard]] std::vector<double> shares(int review) const;
  void add_penalties(const WordTable& own, const std::vector<double>& votes);
  void set(std::size_t row, std::size_t label, double count);

  LscOptions options_;
  std::span<const Bag> bags_;
  std::size_t classes_;
  std::vector<Word> words_;
  std::vector<std::vector<std::size_t>> rows_;  ///< of each review's words
  std::vector<double> own_, past_, counts_;     ///< N, K and X, [words, classes]
  std::vector<double> targets_;                 ///< the sum of what the penalties pull X to
  std::vector<int> penalties_;                  ///< how many apply to each word
  std::vector<double> totals_;                  ///< S, for each class
  std::vector<double> log_priors_;
};

}  // namespace kan::lsc
