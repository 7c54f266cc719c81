#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace kan {

/// A linear head on masked states, its cross-entropy and all their gradients.
struct HeadCall {
  std::size_t rows, hidden, classes;
  const float* states;         ///< [rows, hidden]
  const float* mask;           ///< [hidden]; null leaves every unit open
  const float* weight;         ///< [classes, hidden]
  const float* bias;           ///< [classes]
  const std::int64_t* labels;  ///< [rows]
  float row_weight;            ///< each row's share of the loss
  float* workspace;            ///< [rows, classes + 1]
  float* loss;
  float *state_gradient, *weight_gradient, *bias_gradient;
};

/// A matrix whose columns are scaled by the soft mask sigmoid(sharpness * embedding).
struct SoftMaskCall {
  /// The rows are summed in so many strips, which a GPU takes side by side.
  static constexpr std::size_t strips = 32;

  std::size_t rows, columns;
  const float* weight;     ///< [rows, columns]
  const float* embedding;  ///< [columns]
  float sharpness;
  float* workspace;  ///< [strips, columns]
};

/// What a training step needs around its GRUs, in few launches and with no allocation. Pointers are
/// in the memory of the kernels' device, and every sum has one order.
class StepKernels {
 public:
  virtual ~StepKernels() = default;

  virtual void head(const HeadCall& call) = 0;

  virtual void mask_columns(const SoftMaskCall& call, float* masked) = 0;
  /// Turns `gradient` from that of the masked matrix into that of the weight, in place.
  virtual void unmask_gradient(const SoftMaskCall& call, float* gradient,
                               float* embedding_gradient) = 0;
};

std::unique_ptr<StepKernels> make_cpu_step_kernels();

}  // namespace kan
