#include "encoder/hub_settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <regex>

#include "base/text.hpp"

namespace kan {
namespace {

std::string variable(const std::string& name, const std::string& fallback = "") {
  const char* const value = std::getenv(name.c_str());
  return value == nullptr || *value == '\0' ? fallback : value;
}

bool is_true(const std::string& value) {
  constexpr std::array yes{"1", "on", "yes", "true"};
  return std::ranges::count(yes, ascii_lower(value)) > 0;
}

/// A file of settings, or a container's, passes on ~ and $NAME with no shell to expand them.
std::string expanded(std::string path) {
  if (path == "~" || path.starts_with("~/")) path.replace(0, 1, variable("HOME", "."));
  const std::regex reference(R"(\$(\w+)|\$\{(\w+)\})");
  std::string done;
  for (std::smatch found; std::regex_search(path, found, reference); path = found.suffix().str())
    done += found.prefix().str() + variable(found[1].str() + found[2].str(), found.str());
  return done + path;
}

std::string cleaned(std::string token) {
  std::erase_if(token, [](char byte) { return byte == '\r' || byte == '\n'; });
  return std::string(trim(token));
}

}  // namespace

HubSettings::HubSettings()
    : endpoint(variable("HF_ENDPOINT", "https://huggingface.co")),
      is_offline(is_true(variable("HF_HUB_OFFLINE", variable("TRANSFORMERS_OFFLINE")))) {
  while (endpoint.ends_with('/')) endpoint.pop_back();
  const std::string home =
      variable("HF_HOME", variable("XDG_CACHE_HOME", "~/.cache") + "/huggingface");
  cache = expanded(variable("HF_HUB_CACHE", variable("HUGGINGFACE_HUB_CACHE", home + "/hub")));
  if (is_true(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN"))) return;
  token = cleaned(variable("HF_TOKEN", variable("HUGGING_FACE_HUB_TOKEN")));
  const Path file = expanded(variable("HF_TOKEN_PATH", home + "/token"));
  if (std::error_code unreadable;
      token.empty() && is_regular_file(file, unreadable) && access(file.c_str(), R_OK) == 0)
    token = cleaned(read_file(file));
}

}  // namespace kan
