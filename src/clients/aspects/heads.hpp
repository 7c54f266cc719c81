#pragma once

#include <memory>
#include <string>
#include "base/state_file.hpp"
#include "clients/aspects/marker.hpp"
#include "clients/text_rules.hpp"
#include "encoder/pretrained.hpp"

namespace kan::aspects {

constexpr FileFormat heads_format{"aspect heads", 2};

/// All that decides a text's states, in a word.
std::string signature_of(const Pretrained& pretrained);

/// From the tensors of `learn_network`. Throws InputError for ones that do not fit.
std::unique_ptr<Marker> network_marker(State network, std::int64_t width);

/// What finds aspects and judges them, for one encoder. It holds no sums and no words.
struct Heads {
  /// Throws InputError.
  static Heads load(const Path& path);
  /// What `load` reads.
  static State stored(const Pretrained& pretrained, TextRules text, State network);

  std::string encoder;  ///< its name, for messages
  std::string signature;
  std::int64_t width = 0;
  TextRules text;
  std::unique_ptr<const Marker> marker;
};

}  // namespace kan::aspects
