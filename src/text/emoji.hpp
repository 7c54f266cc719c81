#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace kan {

/// An emoji or another picture in a text.
struct Picture {
  std::size_t bytes = 0;       ///< with its skin tone, what is joined to it, and its repeats
  std::string_view character;  ///< the first of those, which says what it is
  std::string name;            ///< Unicode's, such as "thumbs up"; empty if it is no emoji
};

/// The picture that a text starts with, if there is one. The text is not empty.
std::optional<Picture> picture_at_start(std::string_view text);

}  // namespace kan
