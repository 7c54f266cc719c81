#pragma once

#include "comm/comm.hpp"
#include "kernels/hardware.hpp"
#include "model/trainer.hpp"

namespace kan {

/// The ranks that share an encoder's work, as one of them sees it.
struct EncodingTeam {
  Comm& world;
  EncoderBackend backend;
  std::function<void(std::span<double>)> sum;  ///< over the world, on the host's memory
};

/// With our kernels. Collective.
EncodingTeam make_cpu_team(const HardwareOptions& hardware, Comm& world);
/// With LibTorch, on the device that run.device chooses.
inline TrainerPart<EncodingTeam(const Settings& settings, Comm& world)> make_torch_team;
/// Whichever of those the settings ask for. Call it before reading any input. Collective.
EncodingTeam encoding_team(const Settings& settings, Comm& world);

}  // namespace kan
