#include "apps/server/server.hpp"

namespace kan::server {

void serve(const Served& /*model*/, const ServerOptions& /*options*/,
           const std::function<void(const std::string&)>& /*ready*/) {
  throw InputError("this build has no server; build it with cpp-httplib and prometheus-cpp");
}

}  // namespace kan::server
