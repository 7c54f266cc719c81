#pragma once

#include "encoders/pretrained/pretrained.hpp"
#include "methods/aspects/tagger.hpp"
#include "store/state_file.hpp"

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
