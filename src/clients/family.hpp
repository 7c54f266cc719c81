#pragma once

#include "model/family.hpp"

namespace kan {

constexpr const char* analytic_method = "analytic";

/// The encoder family's one method.
const MethodEntry& analytic_entry();

std::unique_ptr<Answerer> make_encoder_answerer(const Opening& opening);

}  // namespace kan
