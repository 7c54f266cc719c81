// check_kernels GRU GPU INPUT HIDDEN ACTIVATION BATCH_SIZE MAX_TOKENS
//
// Compares one of our GRUs and the step's kernels with the CPU's, and prints "sound" or what is
// wrong. It is a program of its own because a fault on a GPU spoils the whole process's use of it,
// and only a process can be killed when a kernel hangs.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "kernels/cuda/gpu_memory.hpp"
#include "kernels/cuda_kernels.hpp"

namespace kan {
namespace {

std::string find_fault(const std::vector<std::string>& arguments) {
  const auto number = [&](std::size_t place) { return std::stoi(arguments.at(place)); };
  const auto* const name = std::ranges::find(cuda_gru_names, arguments.at(1));
  if (name == cuda_gru_names.end()) return "there is no such GRU";
  const auto kind = static_cast<CudaGru>(name - cuda_gru_names.begin());
  const Workload workload{
      {number(3), number(4), static_cast<Activation>(number(5))}, number(6), number(7)};

  GpuMemory::require(cudaSetDevice(number(2)));
  GpuMemory memory;
  void* const stream = memory.stream();
  const std::string mismatch =
      find_mismatch(*make_cuda_gru(kind, stream), kind != CudaGru::graphed_fp32, workload, memory);
  return !mismatch.empty() ? mismatch
                           : find_mismatch(*make_cuda_step_kernels(stream), workload, memory);
}

}  // namespace
}  // namespace kan

int main(int count, char** arguments) {
  try {
    const std::string fault = kan::find_fault({arguments, arguments + count});
    std::puts(fault.empty() ? "sound" : fault.c_str());
    return fault.empty() ? 0 : 1;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
