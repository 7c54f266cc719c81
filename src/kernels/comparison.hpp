#pragma once

#include <cstddef>
#include <string>

#include "kernels/gru.hpp"
#include "kernels/step_kernels.hpp"

/// Compares a device's kernels with the CPU's, on random numbers. Each function returns what is
/// wrong, or nothing.
namespace kan {

class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  /// A copy on the device, which lasts as long as this object.
  virtual void* upload(const void* host, std::size_t bytes) = 0;
  /// Waits for the device's work first, and throws if that failed.
  virtual void download(void* host, const void* device, std::size_t bytes) = 0;
};

/// The batches that a run will give a GRU.
struct Workload {
  GruShape shape;
  int batch_size = 0;
  int max_tokens = 0;
};

/// With `rounds`, the candidate's operands may have ten bits.
std::string find_mismatch(Gru& candidate, bool rounds, const Workload& workload,
                          DeviceMemory& memory);
std::string find_mismatch(StepKernels& candidate, const Workload& workload, DeviceMemory& memory);

}  // namespace kan
