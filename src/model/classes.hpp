#pragma once

#include <span>
#include <vector>
#include "model/schema.hpp"

namespace kan {

/// Those of the ready model, and of the heads that judge aspects.
inline Names sentiment_classes() { return {"negative", "neutral", "positive"}; }

/// What stands for the general head, which is no task of a model.
inline const TaskRecord& general_record() {
  static const TaskRecord general{"general", {"negative", "positive"}};
  return general;
}

/// The places of the `wanted` among a task's classes, in order; of all if none is named. Throws
/// InputError unless those are two or more of them.
std::vector<int> chosen_classes(const TaskRecord& task, const Names& wanted);

/// Shares all the probability among the `chosen` classes, and returns the likeliest.
int restrict_to(std::span<const int> chosen, std::vector<double>& probabilities);

}  // namespace kan
