#pragma once

#include <cmath>

#include "kernels/portable.hpp"
#include "kernels/step_kernels.hpp"

/// StepKernels as cells: values whose call operator computes cell `i` and reads nothing that
/// another cell writes. A CPU loops over the cells, and a GPU gives each a thread.
namespace kan::cells {

KAN_HOST_DEVICE inline float openness(const HeadCall& call, std::size_t unit) {
  return call.mask != nullptr ? call.mask[unit] : 1;
}

/// A row's logits and later their gradients, and then its loss.
KAN_HOST_DEVICE inline float* work_of(const HeadCall& call, std::size_t row) {
  return call.workspace + row * (call.classes + 1);
}

/// Over [rows][classes].
struct HeadLogits {
  HeadCall call;
  KAN_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t row = i / call.classes;
    const std::size_t label = i % call.classes;
    const float* const state = call.states + row * call.hidden;
    const float* const weight = call.weight + label * call.hidden;
    float sum = call.bias[label];
    for (std::size_t unit = 0; unit < call.hidden; ++unit)
      sum += state[unit] * openness(call, unit) * weight[unit];
    work_of(call, row)[label] = sum;
  }
};

/// Over [rows].
struct HeadLoss {
  HeadCall call;
  KAN_HOST_DEVICE void operator()(std::size_t row) const {
    float* const logits = work_of(call, row);
    float largest = logits[0];
    for (std::size_t i = 1; i < call.classes; ++i) largest = fmaxf(largest, logits[i]);
    float total = 0;
    for (std::size_t i = 0; i < call.classes; ++i) total += expf(logits[i] - largest);
    const float log_total = logf(total);
    const auto label = static_cast<std::size_t>(call.labels[row]);
    logits[call.classes] = NAN;  // It stays so only if the label is none of the classes.
    for (std::size_t i = 0; i < call.classes; ++i) {
      const float log_probability = logits[i] - largest - log_total;
      if (i == label) logits[call.classes] = -call.row_weight * log_probability;
      logits[i] = call.row_weight * (i == label ? expm1f(log_probability) : expf(log_probability));
    }
  }
};

/// Over [rows + classes][hidden] for the states and the weights, and then over [classes + 1] for
/// the biases and the loss.
struct HeadGradients {
  HeadCall call;

  [[nodiscard]] std::size_t count() const {
    return (call.rows + call.classes) * call.hidden + call.classes + 1;
  }

  KAN_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t line = i / call.hidden;
    const std::size_t unit = i % call.hidden;
    float sum = 0;
    if (line < call.rows) {
      for (std::size_t label = 0; label < call.classes; ++label)
        sum += work_of(call, line)[label] * call.weight[label * call.hidden + unit];
      call.state_gradient[i] = sum * openness(call, unit);
    } else if (const std::size_t label = line - call.rows; label < call.classes) {
      for (std::size_t row = 0; row < call.rows; ++row)
        sum += work_of(call, row)[label] * call.states[row * call.hidden + unit];
      call.weight_gradient[label * call.hidden + unit] = sum * openness(call, unit);
    } else {
      const std::size_t column = i - (call.rows + call.classes) * call.hidden;
      for (std::size_t row = 0; row < call.rows; ++row) sum += work_of(call, row)[column];
      *(column < call.classes ? call.bias_gradient + column : call.loss) = sum;
    }
  }
};

KAN_HOST_DEVICE inline float soft_mask(const SoftMaskCall& call, std::size_t column) {
  return 1 / (1 + expf(-call.sharpness * call.embedding[column]));
}

/// The rows from `first` up to `end`.
struct Strip {
  KAN_HOST_DEVICE Strip(const SoftMaskCall& call, std::size_t number)
      : first(call.rows * number / SoftMaskCall::strips),
        end(call.rows * (number + 1) / SoftMaskCall::strips) {}

  std::size_t first, end;
};

/// Over [strips][columns].
struct MaskColumns {
  SoftMaskCall call;
  float* masked;
  KAN_HOST_DEVICE void operator()(std::size_t i) const {
    const Strip strip(call, i / call.columns);
    const std::size_t column = i % call.columns;
    const float mask = soft_mask(call, column);
    for (std::size_t row = strip.first; row < strip.end; ++row)
      masked[row * call.columns + column] = mask * call.weight[row * call.columns + column];
  }
};

/// Over [strips][columns]. It leaves each strip's part of the mask's gradient in the workspace.
struct UnmaskStrips {
  SoftMaskCall call;
  float* gradient;
  KAN_HOST_DEVICE void operator()(std::size_t i) const {
    const Strip strip(call, i / call.columns);
    const std::size_t column = i % call.columns;
    const float mask = soft_mask(call, column);
    float sum = 0;
    for (std::size_t row = strip.first; row < strip.end; ++row) {
      const std::size_t at = row * call.columns + column;
      sum += gradient[at] * call.weight[at];
      gradient[at] *= mask;
    }
    call.workspace[i] = sum;
  }
};

/// Over [columns].
struct EmbeddingGradient {
  SoftMaskCall call;
  float* gradient;
  KAN_HOST_DEVICE void operator()(std::size_t column) const {
    float sum = 0;
    for (std::size_t strip = 0; strip < SoftMaskCall::strips; ++strip)
      sum += call.workspace[strip * call.columns + column];
    const float mask = soft_mask(call, column);
    gradient[column] = sum * mask * (1 - mask) * call.sharpness;
  }
};

/// `Launcher::launch(count, cell)` calls the cell with each number below `count`.
template <typename Launcher>
class StepCells final : public StepKernels {
 public:
  template <typename... Arguments>
  explicit StepCells(Arguments... arguments) : launcher_(arguments...) {}

  void head(const HeadCall& call) override {
    launcher_.launch(call.rows * call.classes, HeadLogits{call});
    launcher_.launch(call.rows, HeadLoss{call});
    const HeadGradients gradients{call};
    launcher_.launch(gradients.count(), gradients);
  }

  void mask_columns(const SoftMaskCall& call, float* masked) override {
    launcher_.launch(SoftMaskCall::strips * call.columns, MaskColumns{call, masked});
  }

  void unmask_gradient(const SoftMaskCall& call, float* gradient,
                       float* embedding_gradient) override {
    launcher_.launch(SoftMaskCall::strips * call.columns, UnmaskStrips{call, gradient});
    launcher_.launch(call.columns, EmbeddingGradient{call, embedding_gradient});
  }

 private:
  Launcher launcher_;
};

}  // namespace kan::cells
