#pragma once

#include <span>
#include <vector>
#include "clients/client.hpp"

namespace kan::analytic {

/// A head for each tag, against the rows without it. They are stored as one head of the task's
/// classes, in which the logit of a set of tags is the sum of their log odds. Throws InputError for
/// too few rows.
Solution solve_tags(const Client& client);

/// Each tag's probability, from the logits of that head.
std::vector<double> tag_probabilities(std::span<const TagClasses> tags,
                                      std::span<const float> logits);

}  // namespace kan::analytic
