#pragma once

#include "kernels/transformer.hpp"
#include "model/family.hpp"

namespace kan {

constexpr const char* analytic_method = "analytic";

/// The encoder family's one method.
const MethodEntry& analytic_entry();

/// Where one process encodes by itself.
EncoderBackend lone_backend(const Settings& settings);

std::unique_ptr<Answerer> make_encoder_answerer(const Opening& opening);

}  // namespace kan
