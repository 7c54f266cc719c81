#pragma once

#include "core/files.hpp"

namespace kan {

struct EncoderFolder {
  Path path;
  std::string place;  ///< how a model records it: the hub's name, or the folder's full path
};

/// A folder, or a model of the Hugging Face hub as NAME or NAME@REVISION. That is fetched into the
/// cache of the hub's own client unless it is there already. Throws InputError.
EncoderFolder find_encoder(const std::string& name);

}  // namespace kan
