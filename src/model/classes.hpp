#pragma once

#include <span>
#include <vector>
#include "model/answer.hpp"
#include "model/schema.hpp"

namespace kan {

/// Those of the ready model, and of the heads that judge aspects.
inline Names sentiment_classes() { return {"negative", "neutral", "positive"}; }

/// What stands for the general head, which is no task of a model.
inline const TaskRecord& general_record() {
  static const TaskRecord general{"general", {"negative", "positive"}};
  return general;
}

/// A task as its users know it: the classes of a task of tags are its tags.
TaskRecord as_shown(TaskRecord task);

/// The tags that are more likely than not, of a task as it is shown.
Names tags_given(const TaskRecord& task, std::span<const double> probabilities);

/// What an answer says, and the probability of just that. A task of tags joins them as
/// "food;service".
std::pair<std::string, double> verdict_of(const TaskRecord& task, const Answer& answer);

/// The places of the `wanted` among a task's classes, in order; of all if none is named. Throws
/// InputError unless those are two or more of them.
std::vector<int> chosen_classes(const TaskRecord& task, const Names& wanted);

/// Shares all the probability among the `chosen` classes, and returns the likeliest.
int restrict_to(std::span<const int> chosen, std::vector<double>& probabilities);

}  // namespace kan
