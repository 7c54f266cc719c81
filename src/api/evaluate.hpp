#pragma once

#include "base/json.hpp"
#include "papers/domains/router.hpp"
#include "tables/reviews.hpp"

namespace kan::api {

/// Scores a task, or the general head, on labelled reviews. With a `router` it also scores them as
/// they are routed. `classes` restricts the answers, and the reviews that are scored. A ready task
/// chooses between negative and positive if no review is neutral. Throws InputError for labels that
/// the task does not have.
Json evaluate(const Predictor& predictor, Target target, Names classes, ReviewFile file,
              Router* router = nullptr);

}  // namespace kan::api
