// Takes the place of cuda_device.cpp in a build without CUDA.
#include "gru/torch/devices.hpp"

namespace kan {

void prepare_cuda_environment() {}

std::string find_cuda_obstacle() { return "this build has no CUDA"; }

std::unique_ptr<Device> make_cuda_device(const Settings& /*settings*/, Comm& /*world*/) {
  throw Error("{}", find_cuda_obstacle());
}

}  // namespace kan
