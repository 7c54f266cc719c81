#pragma once

#include "base/json.hpp"
#include "clients/upkeep.hpp"
#include "model/learning/request.hpp"

/// What a change to a model reports, for the command line and for Python.
namespace kan {

Json as_json(const UpdateReport& report);
Json as_json(const std::vector<HeadChange>& changes);

}  // namespace kan
