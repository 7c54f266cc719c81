#pragma once

#include "encoder/encoding_team.hpp"
#include "model/learning/start.hpp"

namespace kan {

/// Adds a task to an `analytic` model, or rows to one of its tasks, and changes no other's head. It
/// goes on from any checkpoint of the same request, and the file changes in one step or not at all.
/// Collective; only the leader's report is filled in. Throws Stopped once saved, if asked to stop.
UpdateReport learn_client(UpdateStart start, EncodingTeam team);

}  // namespace kan
