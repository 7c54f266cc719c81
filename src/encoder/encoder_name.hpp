#pragma once

#include "base/files.hpp"

namespace kan {

/// ENCODER, or ENCODER+UPDATE. An update is a file, or the name of one that comes with the program.
struct EncoderName {
  static EncoderName parse(const std::string& name);
  /// As a model records it, whose update may be gone.
  static EncoderName recorded(const std::string& place, std::string_view fingerprint);

  [[nodiscard]] bool names_file() const { return update.ends_with(".safetensors"); }
  /// Empty if there is no update, or none of that name.
  [[nodiscard]] Path update_file() const;
  [[nodiscard]] std::string spelled() const { return update.empty() ? base : base + "+" + update; }

  std::string base, update;
};

/// An update's fingerprint follows the first part of its encoder's, after a plus sign.
std::string without_update(std::string_view fingerprint);

}  // namespace kan
