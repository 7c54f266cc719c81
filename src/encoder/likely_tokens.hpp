#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

namespace kan {

/// Work is shared out before it is tokenised, so that goes by how long tokens usually are. A model
/// reads only some hundreds of them, and passes over the rest quickly.
inline std::size_t likely_tokens(std::string_view text) {
  constexpr std::size_t most_read = 512;
  std::size_t quarters = 0;
  for (const unsigned char byte : text.substr(0, 8 * most_read))
    quarters += std::ispunct(byte) != 0 ? 4 : 1;
  return std::min(4 + quarters / 4, most_read) + text.size() / 256;
}

}  // namespace kan
