#pragma once

#include "clients/clients.hpp"
#include "model/learning/request.hpp"

namespace kan {

/// Of a task that has just been solved.
ClientSummary outlook_of(const analytic::Client& client, const analytic::Clients& clients);

}  // namespace kan
