#pragma once

#include "apps/server/options.hpp"
#include "model/predictor.hpp"

namespace kan::server {

struct Served {
  Path file;
  /// Called again whenever the file changes. Its predictor should have no threads of its own.
  std::function<std::shared_ptr<const Predictor>()> open;
  int threads = 1;
};

/// Answers over HTTP until TERM or INT, and then drains. `ready` gets the URL once it can answer.
/// Throws InputError.
void serve(const Served& model, const ServerOptions& options,
           const std::function<void(const std::string&)>& ready);

}  // namespace kan::server
