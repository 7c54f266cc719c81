#pragma once

#include <string>

#include "base/files.hpp"

namespace kan {

/// The environment's variables, read as huggingface_hub reads them.
struct HubSettings {
  HubSettings();

  std::string endpoint;
  Path cache;
  std::string token;  ///< empty if there is none, or it is not to be sent
  bool is_offline;
};

}  // namespace kan
