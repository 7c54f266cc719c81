#pragma once

#include "base/state_file.hpp"
#include "clients/aspects/tagger.hpp"
#include "encoder/pretrained.hpp"

namespace kan::aspects {

constexpr FileFormat heads_format{"aspect heads", 1};

/// All that decides a text's states, in a word.
std::string signature_of(const Pretrained& pretrained);

/// What finds aspects, and what judges them, for one encoder. It holds no sums.
struct Heads {
  /// Throws InputError.
  static Heads load(const Path& path);
  [[nodiscard]] State save() const;

  std::string encoder;  ///< its name, for messages
  std::string signature;
  Tagger tagger;
  analytic::Head sentiment;  ///< negative and positive
};

}  // namespace kan::aspects
