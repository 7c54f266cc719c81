#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tables/label_meaning.hpp"
#include "tables/reviews.hpp"

namespace kan {

struct LabelledTexts {
  Names texts;
  std::vector<int> labels;
  Names aspects;  ///< empty unless the file has them
};

/// A task's classes.
///
/// Numbers are compared by value and words without case. Whole numbers from 1 to 5 that include a
/// 4 or a 5 are stars if the file says so: 1 and 2 are "negative", 4 and 5 "positive", and 3 is not
/// used.
class Labels {
 public:
  static constexpr std::size_t most_classes = 1000;

  /// The classes that a file holds. Throws InputError for too many, and for numbers that may or
  /// may not be ratings.
  explicit Labels(const ReviewFile& file);

  /// The classes of a learned task, for scoring `file`. Where those are plainly sentiment,
  /// stars serve too, and so does any other plain way to write them.
  Labels(const Names& classes, bool learned_from_stars, const ReviewFile& file);

  /// The classes of a learned task, with any that `file` adds. Throws InputError for a new label
  /// that was not asked for.
  static Labels extended(const Names& classes, bool learned_from_stars, const ReviewFile& file);

  /// Throws InputError for one class, or a label that looks like a slip.
  void require_trainable(const ReviewFile& file) const;

  /// As the file first spelled them, in order of value.
  [[nodiscard]] const Names& classes() const { return classes_; }
  [[nodiscard]] bool stars() const { return stars_; }

  /// Nothing for three stars. Throws InputError for a label that is none of the classes.
  [[nodiscard]] std::optional<int> classify(const Path& file, const Review& review) const;

  /// The reviews that have a class, to score a task on. `file` gives up their texts, and lists its
  /// three-star reviews as skipped. Throws InputError if nothing is left.
  [[nodiscard]] LabelledTexts take_from(ReviewFile& file) const;

 private:
  Labels(const ReviewFile& file, Stars stars);
  void read_stars();

  Names classes_;
  bool stars_ = false;
  std::map<LabelMeaning, std::optional<int>> class_of_;
};

/// Whether two classes plainly say that, in that order.
bool are_negative_and_positive(const Names& classes);

/// The place of praise, if the classes plainly say negative, perhaps neutral, and positive, in that
/// order. Otherwise -1.
int positive_class_of(const Names& classes);

}  // namespace kan
