#pragma once

#include <optional>

#include "apps/server/options.hpp"

namespace kan::server {

/// A request to /predict, with every field within its limits.
struct Body {
  static constexpr std::size_t longest_name = 255;  ///< of a task, a class or an aspect, in bytes

  /// It stops at the first field that is wrong or too large, so its time and memory are bounded by
  /// the text's length, whatever that holds. Throws Refusal.
  static Body parse(std::string_view text, const ServerOptions& options);

  Names inputs;
  std::optional<Names> about;  ///< one for each input
  std::optional<std::string> task;
  Names classes;
  bool general = false;
  bool route = false;
  bool explain = false;
  bool probabilities = false;
  bool tokens = false;
  bool aspects = false;
};

inline int most_inputs(const ServerOptions& options) {
  return std::min(options.max_inputs, options.max_waiting);
}

}  // namespace kan::server
