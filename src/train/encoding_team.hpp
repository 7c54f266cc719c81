#pragma once

#include "comm/comm.hpp"
#include "infer/hardware.hpp"

namespace kan {

/// The ranks that share an encoder's work, as one of them sees it.
struct EncodingTeam {
  Comm& world;
  EncoderBackend backend;
  std::function<void(std::span<double>)> sum;  ///< over the world, on the host's memory
};

/// With our kernels. Collective.
EncodingTeam make_cpu_team(const HardwareOptions& hardware, Comm& world);

}  // namespace kan
