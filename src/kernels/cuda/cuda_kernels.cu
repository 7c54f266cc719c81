// The one file that nvcc compiles: it binds the kernels' templates to a stream.
#include "kernels/cuda/cuda_queue.cuh"
// The kernels come after the definitions of their primitives.
#include "kernels/cuda/cluster_gru.hpp"
#include "kernels/cuda/graphed_gru.hpp"
#include "kernels/cuda_kernels.hpp"
#include "kernels/step_cells.hpp"

namespace kan {

std::unique_ptr<Gru> make_cuda_gru(CudaGru kind, void* stream) {
  auto* const own = static_cast<cudaStream_t>(stream);
  if (kind == CudaGru::cluster_fp16) {
    return std::make_unique<ClusterGru<CudaQueue>>(
        own, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  }
  return std::make_unique<GraphedGru<CudaQueue>>(
      own, kind == CudaGru::graphed_tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH);
}

std::unique_ptr<StepKernels> make_cuda_step_kernels(void* stream) {
  return std::make_unique<cells::StepCells<CudaLauncher>>(static_cast<cudaStream_t>(stream));
}

void launch_add_norm(const AddNorm& call, void* stream) {
  CudaLauncher(static_cast<cudaStream_t>(stream)).launch_rows(call.rows, call);
}

}  // namespace kan
