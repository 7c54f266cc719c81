// cuBLAS and cuBLASLt: each product's strides, memory and stream.
#include <cublasLt.h>
#include <cublas_v2.h>

#include <algorithm>

#include "stand_in/gpu.hpp"

using namespace stand_in;

struct cublasContext {
  int gpu = current_gpu();
  cudaStream_t stream = nullptr;
  Access workspace = {};
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
};

namespace {

constexpr cublasStatus_t done = CUBLAS_STATUS_SUCCESS;

/// Column-major, with these sizes once `operation` is applied.
template <typename Number>
Access matrix(const Number* values, cublasOperation_t operation, std::int64_t rows,
              std::int64_t columns, std::int64_t stride, bool writes = false) {
  if (operation != CUBLAS_OP_N) std::swap(rows, columns);
  if (rows < 0 || columns < 0 || stride < std::max<std::int64_t>(rows, 1))
    fault("a matrix has a negative size, or a stride shorter than its columns");
  if (rows == 0 || columns == 0) return {};
  return {values, static_cast<std::size_t>((columns - 1) * stride + rows) * sizeof(Number), writes};
}

cublasStatus_t enqueue(cublasHandle_t handle, std::vector<Access> accesses) {
  const auto use = gpus();
  if (handle->gpu != current_gpu()) fault("a cuBLAS handle is used on another GPU");
  if (use->stream(handle->stream).capture != nullptr && handle->workspace.bytes == 0)
    fault("a product is captured with no workspace, so cuBLAS would allocate one");
  ++use->counts[handle->math == CUBLAS_TF32_TENSOR_OP_MATH ? "tf32_products" : "products"];
  accesses.push_back(handle->workspace);
  use->enqueue(handle->stream, {"a product", std::move(accesses)});
  return done;
}

template <typename Number>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t left_form,
                    cublasOperation_t right_form, int m, int n, int k, const Number* left,
                    int left_stride, const Number* right, int right_stride, Number* out,
                    int out_stride) {
  return enqueue(handle, {matrix(left, left_form, m, k, left_stride),
                          matrix(right, right_form, k, n, right_stride),
                          matrix(out, CUBLAS_OP_N, m, n, out_stride, true)});
}

template <typename Number>
cublasStatus_t gemv(cublasHandle_t handle, cublasOperation_t form, int rows, int columns,
                    const Number* values, int stride, const Number* in, int in_step, Number* out,
                    int out_step) {
  if (form != CUBLAS_OP_N) std::swap(rows, columns);
  return enqueue(handle, {matrix(values, form, rows, columns, stride),
                          matrix(in, CUBLAS_OP_N, 1, columns, in_step),
                          matrix(out, CUBLAS_OP_N, 1, rows, out_step, true)});
}

std::size_t size_of(cudaDataType type) {
  if (type == CUDA_R_64F) return 8;
  return type == CUDA_R_16BF || type == CUDA_R_16F ? 2 : 4;
}

/// `count` matrices of one shape, `step` numbers apart.
Access batch(Access first, cudaDataType type, long long step, int count) {
  if (first.bytes > 0) first.bytes = (first.bytes + (count - 1) * step) * size_of(type);
  return first;
}

/// A layout holds the bytes that its matrix spans.
Access laid_out(const void* values, cublasLtMatrixLayout_t layout, bool writes = false) {
  return {values, layout->data[0], writes};
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  gpus()->forbid_in_capture("cublasCreate");
  *handle = new cublasContext;
  return done;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  gpus()->synchronise_all();
  delete handle;
  return done;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  handle->workspace = {};
  return done;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* memory, size_t bytes) {
  handle->workspace = {memory, bytes, true};
  return done;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t math) {
  handle->math = math;
  return done;
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* math) {
  *math = handle->math;
  return done;
}

cublasStatus_t cublasGetPointerMode(cublasHandle_t, cublasPointerMode_t* mode) {
  *mode = CUBLAS_POINTER_MODE_HOST;
  return done;
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t, cublasPointerMode_t) { return done; }

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t left_form,
                           cublasOperation_t right_form, int m, int n, int k, const float*,
                           const float* left, int left_stride, const float* right, int right_stride,
                           const float*, float* out, int out_stride) {
  return gemm(handle, left_form, right_form, m, n, k, left, left_stride, right, right_stride, out,
              out_stride);
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t left_form,
                                          cublasOperation_t right_form, int m, int n, int k,
                                          const void*, const void* left, cudaDataType left_type,
                                          int left_stride, long long left_step, const void* right,
                                          cudaDataType right_type, int right_stride,
                                          long long right_step, const void*, void* out,
                                          cudaDataType out_type, int out_stride, long long out_step,
                                          int count, cublasComputeType_t, cublasGemmAlgo_t) {
  const auto bytes = [](const void* values) { return static_cast<const char*>(values); };
  return enqueue(
      handle,
      {batch(matrix(bytes(left), left_form, m, k, left_stride), left_type, left_step, count),
       batch(matrix(bytes(right), right_form, k, n, right_stride), right_type, right_step, count),
       batch(matrix(bytes(out), CUBLAS_OP_N, m, n, out_stride, true), out_type, out_step, count)});
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t left_form,
                            cublasOperation_t right_form, int m, int n, int k, const void* alpha,
                            const void* left, cudaDataType left_type, int left_stride,
                            const void* right, cudaDataType right_type, int right_stride,
                            const void* beta, void* out, cudaDataType out_type, int out_stride,
                            cublasComputeType_t sums, cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, left_form, right_form, m, n, k, alpha, left, left_type,
                                    left_stride, 0, right, right_type, right_stride, 0, beta, out,
                                    out_type, out_stride, 0, 1, sums, algorithm);
}

cublasStatus_t cublasSgemv(cublasHandle_t handle, cublasOperation_t form, int rows, int columns,
                           const float*, const float* values, int stride, const float* in,
                           int in_step, const float*, float* out, int out_step) {
  return gemv(handle, form, rows, columns, values, stride, in, in_step, out, out_step);
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t left_form,
                           cublasOperation_t right_form, int m, int n, int k, const double*,
                           const double* left, int left_stride, const double* right,
                           int right_stride, const double*, double* out, int out_stride) {
  return gemm(handle, left_form, right_form, m, n, k, left, left_stride, right, right_stride, out,
              out_stride);
}

cublasStatus_t cublasDgemv(cublasHandle_t handle, cublasOperation_t form, int rows, int columns,
                           const double*, const double* values, int stride, const double* in,
                           int in_step, const double*, double* out, int out_step) {
  return gemv(handle, form, rows, columns, values, stride, in, in_step, out, out_step);
}

cublasStatus_t cublasDdot(cublasHandle_t handle, int count, const double* row, int stride,
                          const double* in, int in_step, double* out) {
  return gemv(handle, CUBLAS_OP_N, 1, count, row, stride, in, in_step, out, 1);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t stride) {
  const std::size_t numbers = matrix<char>(nullptr, CUBLAS_OP_N, static_cast<int64_t>(rows),
                                           static_cast<int64_t>(columns), stride)
                                  .bytes;
  *layout = new cublasLtMatrixLayoutOpaque_t{{numbers * size_of(type)}};
  return done;
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  delete layout;
  return done;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t, int,
                                              cublasLtMatmulHeuristicResult_t* results,
                                              int* count) {
  *results = {};
  *count = 1;
  return done;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t, const void*, const void* left,
                              cublasLtMatrixLayout_t left_layout, const void* right,
                              cublasLtMatrixLayout_t right_layout, const void*, const void*,
                              cublasLtMatrixLayout_t, void* out, cublasLtMatrixLayout_t out_layout,
                              const cublasLtMatmulAlgo_t*, void* workspace, size_t workspace_bytes,
                              cudaStream_t stream) {
  gpus()->enqueue(stream, {"a product with a bias",
                           {laid_out(left, left_layout),
                            laid_out(right, right_layout),
                            laid_out(out, out_layout, true),
                            {workspace, workspace_bytes, true}}});
  return done;
}
}
