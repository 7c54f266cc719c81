#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "kernels/add_norm.hpp"
#include "kernels/gru.hpp"
#include "kernels/step_kernels.hpp"

/// Our kernels for the current GPU. They only enqueue, on `stream`, which is a cudaStream_t other
/// than the default one, and they throw std::bad_alloc when the GPU is full.
namespace kan {

enum class CudaGru : std::uint8_t {
  cluster_fp16,  ///< ClusterGru, for compute capability 9.0 and at most `most_cluster_units`
  graphed_tf32,  ///< GraphedGru, with operands rounded to ten bits
  graphed_fp32,
};
constexpr std::array<std::string_view, 3> cuda_gru_names{"cuda-cluster-fp16", "cuda-graphed-tf32",
                                                         "cuda-graphed-fp32"};
inline std::string_view name_of(CudaGru kind) {
  return cuda_gru_names.at(static_cast<std::size_t>(kind));
}

constexpr int most_cluster_units = 512;

std::unique_ptr<Gru> make_cuda_gru(CudaGru kind, void* stream);
std::unique_ptr<StepKernels> make_cuda_step_kernels(void* stream);
void launch_add_norm(const AddNorm& call, void* stream);

}  // namespace kan
