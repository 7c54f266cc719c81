#pragma once

#include <memory>
#include <string>

#include "gru/torch/device.hpp"

namespace kan {

std::unique_ptr<Device> make_cpu_device(const Settings& settings, int share_of_cores);

/// Why this rank cannot use a GPU, or nothing if it can.
std::string find_cuda_obstacle();

/// Binds each rank to a GPU. Collective.
std::unique_ptr<Device> make_cuda_device(const Settings& settings, Comm& world);

}  // namespace kan
