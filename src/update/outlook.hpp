#pragma once

#include "methods/analytic/clients.hpp"
#include "update/request.hpp"

namespace kan {

/// Of a task that has just been solved.
Outlook outlook_of(const analytic::Client& client, const analytic::Clients& clients);

}  // namespace kan
