#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <string>

#include "core/text.hpp"

namespace kan {

using Json = nlohmann::ordered_json;

/// A path need not be UTF-8, so broken bytes are replaced.
inline std::string to_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// A flat object as two columns, with its figures rounded to whole numbers.
inline std::string as_table(const Json& json) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [key, value] : json.items()) {
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (value.is_number_float()) text = fmt::format("{:.0f}", value.get<double>());
    rows.push_back({key, text});
  }
  return format_table(rows, 2);
}

}  // namespace kan
