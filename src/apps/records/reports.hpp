#pragma once

#include "apps/records/json.hpp"
#include "update/request.hpp"
#include "update/upkeep.hpp"

/// What a change to a model reports, for the command line and for Python.
namespace kan {

Json as_json(const UpdateReport& report);
Json as_json(const std::vector<HeadChange>& changes);

}  // namespace kan
