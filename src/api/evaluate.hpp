#pragma once

#include "base/json.hpp"
#include "papers/domains/router.hpp"
#include "tables/reviews.hpp"

namespace kan::api {

/// Scores a task, or the general head, on labelled reviews. With a `router` it also scores them as
/// they are routed. Throws InputError for labels that the task does not have.
Json evaluate(const Predictor& predictor, Target target, ReviewFile file, Router* router = nullptr);

}  // namespace kan::api
