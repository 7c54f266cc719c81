#pragma once

#include <map>
#include <set>
#include <string>

#include "base/files.hpp"

namespace kan::aspects {

/// A client's own word on what is an aspect. All are by aspect_key.
struct AspectList {
  /// Each line is "battery", "screen: display, monitor" or "-product". Throws InputError.
  static AspectList read(const Path& path);

  std::map<std::string, std::string> added;  ///< with the name that it is counted under
  std::set<std::string> struck;
  std::size_t most_words = 0;
};

/// Whether reviews of shops and services speak of this aspect_key. The labelled products' hardly
/// do.
bool is_usual(std::string_view key);

}  // namespace kan::aspects
