#pragma once

#include <string>
#include <vector>
#include "base/files.hpp"

namespace kan::insights {

struct ListedTheme {
  std::string name;
  std::string description;
};

/// Each line is a name, or a name and then a description. Throws InputError.
std::vector<ListedTheme> read_theme_list(const Path& path);

}  // namespace kan::insights
