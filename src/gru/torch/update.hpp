#pragma once

#include "comm/comm.hpp"
#include "model/learning/start.hpp"

namespace kan {

/// For the methods that read word vectors. It creates the model or adds to it, going on from any
/// checkpoint of the same request. The file changes in one step or not at all. Collective. Throws
/// Stopped once saved, if asked to stop.
UpdateReport update_model(UpdateStart start, Comm& world);

}  // namespace kan
