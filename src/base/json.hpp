#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <string>

#include "base/text.hpp"

namespace kan {

using Json = nlohmann::ordered_json;

/// A path need not be UTF-8, so broken bytes are replaced. JSON lets the control characters from
/// U+007F on stand as they are, but a terminal would obey them, so they are escaped too.
inline std::string to_line(const Json& json) {
  const std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string line;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const std::size_t control = control_character_bytes(std::string_view(text).substr(at))) {
      at += control - 1;
      line += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[at]));
    } else {
      line += text[at];
    }
  }
  return line + "\n";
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
