#pragma once

#include <optional>
#include <string>
#include "clients/heads.hpp"
#include "insights/reading.hpp"

namespace kan::insights {

/// A head, and which of its classes blame and praise.
struct SidedHead {
  [[nodiscard]] Side side_of(int label) const {
    if (label == negative) return Side::complaint;
    return label == positive ? Side::praise : Side::neither;
  }

  analytic::Head head;
  int negative = 0;
  int positive = 2;
};

/// The heads of a model that a report is made with.
struct Judges {
  /// A task that is named, or is the model's only own one, serves for what it has learned:
  /// sentiment, aspects, or else themes. Throws InputError if it is unclear which is meant.
  static Judges choose(StoredModel& model, const Path& origin, const std::string& task);

  [[nodiscard]] std::vector<int> topics_of(std::span<const float> vector) const;

  std::optional<SidedHead> sentiment;
  TextRules text{TextHandling::spelled_out, true};  ///< of that head
  std::optional<SidedHead> aspects;                 ///< in place of the aspect heads' own judgement
  std::optional<analytic::Head> topics;
  Names topic_names;
  std::vector<TagClasses> tags;
  std::string task;
  std::string unused_task;  ///< a warning, if a task that might have been meant is not used
};

}  // namespace kan::insights
