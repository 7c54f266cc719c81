#include "kan/neural/device.hpp"

#include <algorithm>

#include "kan/comm/cores.hpp"
#include "kan/kernels/cpu_gru.hpp"
#include "neural/cpu_device.hpp"

namespace kan {

std::unique_ptr<Device> choose_device(const Settings& settings, Comm& world) {
  const int share = default_threads(world);
  std::unique_ptr<Device> device;
  together(world, [&] {
    if (settings.text("run.device") == "cuda") {
      throw InputError("this build has no CUDA; use --device cpu");
    }
    const Names available = instruction_sets();
    const std::string& wanted = settings.text("run.simd");
    if (wanted != "auto" && std::ranges::count(available, wanted) == 0) {
      throw InputError("this processor cannot run {} code; set run.simd to auto", wanted);
    }
    const int threads = settings.integer("run.threads");
    device =
        make_cpu_device(threads > 0 ? threads : share, wanted == "auto" ? available[0] : wanted);
  });
  return device;
}

}  // namespace kan
