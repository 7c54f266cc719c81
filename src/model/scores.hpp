#pragma once

#include <span>
#include <vector>

#include "base/state.hpp"
#include "model/learning/task.hpp"

/// Judging logits, [documents][classes], against the documents' labels.
namespace kan {

std::span<const float> row_of(const Array<float>& logits, int document);

/// The class with the largest logit; the first, if several tie.
int best_class(std::span<const float> logits);

double accuracy(const Array<float>& logits, const Documents& documents);

int most_common_class(const Documents& documents);
double share_of_class(int label, const Documents& documents);

class Confusion {
 public:
  Confusion(const Array<float>& logits, const Documents& documents);
  Confusion(std::span<const int> answers, std::span<const int> labels, int classes);

  /// [true class][predicted class]
  [[nodiscard]] const std::vector<std::vector<int>>& counts() const { return counts_; }
  [[nodiscard]] int actual(int label) const;
  [[nodiscard]] int predicted(int label) const;
  [[nodiscard]] double precision(int label) const;
  [[nodiscard]] double recall(int label) const;
  [[nodiscard]] double f1(int label) const;
  /// Over the classes that occur, as labels or as answers.
  [[nodiscard]] double macro_f1() const;

 private:
  std::vector<std::vector<int>> counts_;
};

/// The softmax of `logits / temperature`.
std::vector<double> probabilities(std::span<const float> logits, double temperature);

/// The temperature under which the labels are most likely. As in Platt's scaling the labels are
/// softened by one example a class, so that a small, perfectly learned split gives no certainty.
double fit_temperature(const Array<float>& logits, const Documents& documents);

}  // namespace kan
