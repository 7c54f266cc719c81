#pragma once

#include <memory>
#include "base/state.hpp"
#include "clients/aspects/marker.hpp"

namespace kan::aspects {

/// Heads of format 1, which cannot be turned into a network: a ridge head scores each word, a CRF
/// reads those scores, and a linear head judges. Throws InputError for tensors that do not fit.
std::unique_ptr<Marker> read_first_heads(State& state, std::int64_t width);

}  // namespace kan::aspects
