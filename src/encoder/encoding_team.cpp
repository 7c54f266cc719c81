#include "encoder/encoding_team.hpp"

#include "comm/cores.hpp"

namespace kan {

EncodingTeam make_cpu_team(const HardwareOptions& hardware, Comm& world) {
  const int share = default_threads(world);
  EncodingTeam team{world,
                    {.threads = hardware.threads > 0 ? hardware.threads : share,
                     .precision = hardware.precision_or(usual_cpu_precision())},
                    [&world](std::span<double> values) { world.sum_doubles(values); }};
  together(world, [&] { team.backend.make = hardware.cpu_transformer(); });
  return team;
}

EncodingTeam encoding_team(const Settings& settings, Comm& world) {
  const auto hardware = settings.get<HardwareOptions>();
  // Several ranks are in the trainer already, and must all choose alike.
  if (world.size() > 1 || needs_torch(hardware, hardware.encoder))
    return make_torch_team(settings, world);
  return make_cpu_team(hardware, world);
}

}  // namespace kan
