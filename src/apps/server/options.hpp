#pragma once

#include "base/settings.hpp"

namespace kan::server {

struct ServerOptions : OptionGroup {
  std::string host = text("serve.host", "127.0.0.1", "the address to listen on");
  int port = integer("serve.port", 8080, "0 takes a free one", {0, 65'535});
  Path keys = path("serve.keys", "", "lines of a key and a task that it opens");
  bool no_keys = flag("serve.no_keys", false,
                      "let anyone who reaches an address beyond loopback use every task");
  int max_body_bytes =
      integer("serve.max_body_bytes", 2'000'000, "a longer request gets 413", {64, 1 << 30});
  int max_text_bytes =
      integer("serve.max_text_bytes", 100'000, "a longer text gets 413", {1, 1 << 30});
  int max_held_bytes =
      integer("serve.max_held_bytes", 64'000'000,
              "of all large requests in hand; one that would pass this gets 429", {64, 1 << 30});
  int max_inputs =
      integer("serve.max_inputs", 512, "a request with more texts gets 413", {1, 1 << 20});
  int max_waiting =
      integer("serve.max_waiting", 2048,
              "texts in the queue; a caller that would pass both this and its share gets 429",
              {1, 1 << 24});
  int max_connections =
      integer("serve.max_connections", 512,
              "beyond these, the one that has been silent longest is closed", {1, 1 << 14});
  int request_seconds =
      integer("serve.request_seconds", 10, "for a request to arrive, and for its answer to be read",
              {1, 3600});
  int idle_seconds =
      integer("serve.idle_seconds", 75, "an idle connection is kept this long", {1, 86'400});
};

}  // namespace kan::server
