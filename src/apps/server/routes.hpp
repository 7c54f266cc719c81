#pragma once

#include "apps/server/batcher.hpp"
#include "apps/server/body.hpp"
#include "apps/server/keys.hpp"
#include "base/json.hpp"

/// What the routes answer, apart from HTTP. Both throw Refusal.
namespace kan::server {

struct Caller {
  const Predictor& predictor;
  const Access& access;
};

/// A JSON list, as text.
std::string predict(const Caller& caller, Body body, Batcher& batcher,
                    const Batcher::Client& client);
Json info(const Caller& caller, const ServerOptions& options);

}  // namespace kan::server
