#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.hpp"
#include "gru/best/bucket_table.hpp"

namespace kan {

/// A review as the buckets of its runs of one to three words. Stored models depend on them.
struct Ngrams {
  static constexpr std::size_t longest_run = 3;

  explicit Ngrams(std::span<const std::uint32_t> words);

  std::vector<std::uint32_t> buckets;  ///< distinct, in order
  float scale;                         ///< every bucket's value, which gives all reviews one length
};

/// Logistic regression that goes on learning without old text. What each task shows about a weight
/// is kept as a Gaussian, and their product is the next task's prior.
class Polarity {
 public:
  Polarity() = default;
  explicit Polarity(State state);
  [[nodiscard]] State save() const;

  /// Returns the task's own bias.
  float learn(std::span<const Ngrams> reviews, const std::vector<bool>& positive, Key key);

  /// The log odds of positive, without a bias.
  [[nodiscard]] float score(const Ngrams& review) const;
  [[nodiscard]] float weight(std::uint32_t bucket) const { return belief(bucket).mean; }
  /// [words, longest_run]: the weights of the runs that end at each word, the shortest first.
  [[nodiscard]] std::vector<float> weights_along(std::span<const std::uint32_t> words) const;
  [[nodiscard]] std::size_t weights() const { return table_.rows(); }

 private:
  enum Column : std::uint8_t { negatives, positives, precision, information, columns };

  struct Belief {
    float mean;
    float variance;
  };
  [[nodiscard]] Belief belief(std::uint32_t bucket) const;

  BucketTable table_{columns};
  std::vector<double> totals_ = {1, 1};  ///< of the negatives' and the positives' counts
};

/// Every bucket that `least_reviews` or more of them use, in order.
std::vector<std::uint32_t> buckets_in(std::span<const Ngrams> reviews, int least_reviews);

}  // namespace kan
