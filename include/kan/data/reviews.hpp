#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kan/core/files.hpp"

namespace kan {

struct Review {
  std::string text;
  std::string label;
  std::int64_t line = 0;
};

struct ReviewFile {
  Path path;
  std::vector<Review> reviews;
};

/// Reads two tab-separated columns, text and label, in either order and with or without a
/// header. Throws InputError, naming the line, for anything else.
ReviewFile read_reviews(const Path& path);

}  // namespace kan
