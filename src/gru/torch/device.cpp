#include "gru/torch/device.hpp"

#include <ATen/Parallel.h>

#include <algorithm>

#include "base/log.hpp"
#include "comm/cores.hpp"
#include "gru/torch/devices.hpp"
#include "kernels/hardware.hpp"

namespace kan {

std::unique_ptr<Device> choose_device(const Settings& settings, Comm& world) {
  // LibTorch gets only small tensors on the CPU, and on one thread its sums have one order.
  at::set_num_threads(1);

  if (const DeviceKind wanted = settings.get<HardwareOptions>().device; wanted != DeviceKind::cpu) {
    const Names obstacles = world.gather(find_cuda_obstacle());
    const auto obstacle = std::ranges::find_if_not(obstacles, &std::string::empty);
    if (obstacle == obstacles.end()) return make_cuda_device(settings, world);
    const auto rank = obstacle - obstacles.begin();
    const std::string reason =
        rank == 0 ? *obstacle : fmt::format("on rank {}, {}", rank, *obstacle);
    if (wanted == DeviceKind::cuda) {
      throw SharedFailure(
          worded("cannot use a GPU: {}. Use `run.device` cpu, or run on a host where nvidia-smi "
                 "lists one, built with KAN_BUILD=cuda",
                 reason),
          2);
    }
    if (world.leads()) log::info("not using a GPU: {}", reason);
  }

  const int share = default_threads(world);
  std::unique_ptr<Device> device;
  together(world, [&] { device = make_cpu_device(settings, share); });
  return device;
}

}  // namespace kan
