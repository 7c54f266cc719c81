#include "model/trainer.hpp"
#include <dlfcn.h>
#include "base/log.hpp"

namespace kan {

bool needs_torch(const HardwareOptions& hardware, KernelKind kernel) {
  if (kernel == KernelKind::reference || hardware.device == DeviceKind::cuda) return true;
  if (hardware.device == DeviceKind::cpu) return false;
  if (KAN_HAS_CUDA && dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) return true;
  log::info("not using a GPU: {}",
            KAN_HAS_CUDA ? "there is no NVIDIA driver" : "this build has no CUDA");
  return false;
}

}  // namespace kan
