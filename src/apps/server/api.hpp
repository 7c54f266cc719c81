#pragma once

#include "apps/records/json.hpp"
#include "apps/server/batcher.hpp"
#include "apps/server/keys.hpp"
#include "apps/server/options.hpp"

/// What the routes answer, apart from HTTP. Both throw Refusal.
namespace kan::server {

struct Caller {
  const Predictor& predictor;
  const Access& access;
};

Json predict(const Caller& caller, std::string_view body, const ServerOptions& options,
             Batcher& batcher);
Json info(const Caller& caller, const ServerOptions& options);

}  // namespace kan::server
