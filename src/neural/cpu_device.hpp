#pragma once

#include <memory>
#include <string>

#include "kan/neural/device.hpp"

namespace kan {

std::unique_ptr<Device> make_cpu_device(int threads, std::string instruction_set);

}  // namespace kan
