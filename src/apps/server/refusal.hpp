#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace kan::server {

/// Ends a request with that status. The message goes to the caller, and never to a log.
class Refusal : public std::runtime_error {
 public:
  template <typename... Args>
  Refusal(int http_status, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), status(http_status) {}

  int status;
};

}  // namespace kan::server
