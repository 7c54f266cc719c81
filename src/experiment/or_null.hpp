#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace kan {

inline nlohmann::ordered_json or_null(const std::optional<double>& figure) {
  return figure ? nlohmann::ordered_json(*figure) : nlohmann::ordered_json();
}

}  // namespace kan
