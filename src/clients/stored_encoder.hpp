#pragma once

#include "encoder/pretrained.hpp"
#include "model/schema.hpp"

namespace kan {

/// The model's encoder, from `given` or else the recorded place, with its recorded settings. Throws
/// InputError unless it has the weights that the model learned with.
std::shared_ptr<const Pretrained> encoder_of(const RunIdentity& identity, const Path& origin,
                                             const std::string& given, bool all_layers = false);

}  // namespace kan
