#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kan/data/reviews.hpp"

namespace kan {

/// A task's classes, taken from its training file.
///
/// Numbers are compared by value and words without case. Whole numbers from 1 to 5 that include a
/// 4 or a 5 are stars: 1 and 2 are "negative", 4 and 5 "positive", and 3 is not used.
class Labels {
 public:
  static constexpr std::size_t most_classes = 1000;

  /// Throws InputError for one class, too many, or a label that looks like a slip.
  explicit Labels(const ReviewFile& training);

  /// As the file first spelled them, in order of value.
  [[nodiscard]] const std::vector<std::string>& classes() const { return classes_; }

  /// Nothing for three stars. Throws InputError for a label that training did not have.
  [[nodiscard]] std::optional<int> classify(const Path& file, const Review& review) const;

 private:
  /// A number, or infinity and a word.
  using Meaning = std::pair<double, std::string>;
  static Meaning meaning_of(const std::string& label);

  std::vector<std::string> classes_;
  std::map<Meaning, std::optional<int>> class_of_;
};

}  // namespace kan
