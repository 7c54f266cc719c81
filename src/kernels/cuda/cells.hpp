#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/dropout.hpp"
#include "kernels/gru.hpp"

/// The element-wise kernels of GraphedGru. Each is a value whose call operator computes cell
/// `i`, and no cell reads what another writes, so the tests can run the same code on the host.
namespace kan::cells {

/// A sequence's place in the batch. Rows are sorted longest first; a padding row has length 0.
struct Row {
  std::int32_t first_token;
  std::int32_t length;
  std::int32_t sequence;
};

/// The workspace. Its addresses stay fixed, so that a recorded graph can be replayed.
struct Workspace {
  std::size_t hidden;
  Activation activation;
  bool all_states;
  std::int32_t* step;  ///< the first time step of the graph being replayed
  Row* rows;
  float* weights;   ///< weight_hh, bias_ih and bias_hh, end to end
  float* state;     ///< [rows][hidden]: the state going forward, its gradient going back
  float* product;   ///< [rows][3 hidden]: the other side of the recurrent product
  float* tape;      ///< [tokens][reset, update, candidate, recurrent]: values, then gradients
  float* entering;  ///< [tokens][hidden]: the state that each token met
  float* leaving;   ///< [tokens][hidden]: the state that it left, then that state's gradient
};

KAN_HOST_DEVICE inline float sigmoid(float value) { return 1 / (1 + expf(-value)); }

KAN_HOST_DEVICE inline float clip_leakily(float value) {
  const float leak = leaky_clip::slope * value;
  if (value <= 0) return leak;
  return value >= leaky_clip::knee ? leaky_clip::offset + leak : value;
}

KAN_HOST_DEVICE inline float activate(Activation activation, float value) {
  return activation == Activation::tanh ? tanhf(value) : clip_leakily(value);
}

/// The activation's derivative, from its value.
KAN_HOST_DEVICE inline float slope_at(Activation activation, float value) {
  if (activation == Activation::tanh) return 1 - value * value;
  return value > 0 && value < leaky_clip::knee ? 1 : leaky_clip::slope;
}

template <typename Number>
struct Fill {
  Number* out;
  Number value;
  KAN_HOST_DEVICE void operator()(std::size_t i) const { out[i] = value; }
};

struct Copy {
  float* out;
  const float* from;
  KAN_HOST_DEVICE void operator()(std::size_t i) const { out[i] = from[i]; }
};

/// Carries rows to the GPU as kernel arguments, which needs no staging buffer and no wait.
struct SetRows {
  static constexpr std::size_t capacity = 128;
  Row* out;
  Row rows[capacity];  // NOLINT(*-avoid-c-arrays): std::array has no device functions
  KAN_HOST_DEVICE void operator()(std::size_t i) const { out[i] = rows[i]; }
};

struct MoveStep {
  std::int32_t* step;
  std::int32_t distance;
  KAN_HOST_DEVICE void operator()(std::size_t /*i*/) const { *step += distance; }
};

/// Over [tokens][width].
struct LookUp {
  float* out;
  const float* table;
  const std::int32_t* rows;
  const std::uint32_t* keys;
  float rate;
  std::size_t width;

  KAN_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t token = i / width;
    const auto column = static_cast<std::uint32_t>(i % width);
    const std::size_t row = rows != nullptr ? static_cast<std::size_t>(rows[token]) : token;
    const float factor = keys != nullptr ? dropout::factor(keys[token], column, rate) : 1;
    out[i] = factor == 0 ? 0 : factor * table[row * width + column];
  }
};

/// Over [rows][hidden]: one time step, given the state's product with the recurrent weights.
struct StepForward {
  Workspace work;
  std::int32_t offset;

  KAN_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t hidden = work.hidden;
    const std::size_t unit = i % hidden;
    const Row row = work.rows[i / hidden];
    const std::int32_t step = *work.step + offset;
    if (step >= row.length) return;  // so a finished row keeps its last state

    const std::size_t token = row.first_token + step;
    float* tape = work.tape + token * 4 * hidden + unit;
    const float* product = work.product + i / hidden * 3 * hidden + unit;
    const float* bias_ih = work.weights + 3 * hidden * hidden + unit;
    const float* bias_hh = bias_ih + 3 * hidden;
    const float reset = sigmoid(tape[0] + bias_ih[0] + product[0] + bias_hh[0]);
    const float update =
        sigmoid(tape[hidden] + bias_ih[hidden] + product[hidden] + bias_hh[hidden]);
    const float recurrent = product[2 * hidden] + bias_hh[2 * hidden];
    const float candidate =
        activate(work.activation, tape[2 * hidden] + bias_ih[2 * hidden] + reset * recurrent);
    const float before = work.state[i];
    const float after = candidate + update * (before - candidate);

    tape[0] = reset;
    tape[hidden] = update;
    tape[2 * hidden] = candidate;
    tape[3 * hidden] = recurrent;
    work.entering[token * hidden + unit] = before;
    work.leaving[token * hidden + unit] = after;
    work.state[i] = after;
  }
};

/// Over [rows][hidden]: replaces one step's gate values with their gradients, and leaves in
/// `product` what the recurrent weights must carry back.
struct StepBackward {
  Workspace work;
  std::int32_t offset;

  KAN_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t hidden = work.hidden;
    const std::size_t unit = i % hidden;
    const Row row = work.rows[i / hidden];
    const std::int32_t step = *work.step + offset;
    float* product = work.product + i / hidden * 3 * hidden + unit;
    if (step >= row.length) {
      product[0] = product[hidden] = product[2 * hidden] = 0;
      return;
    }

    const std::size_t token = row.first_token + step;
    float* tape = work.tape + token * 4 * hidden + unit;
    const float reset = tape[0];
    const float update = tape[hidden];
    const float candidate = tape[2 * hidden];
    const float recurrent = tape[3 * hidden];
    const float state = work.state[i] + (work.all_states ? work.leaving[token * hidden + unit] : 0);
    const float replaced = state * (1 - update);
    const float to_candidate = replaced * slope_at(work.activation, candidate);
    const float to_recurrent = to_candidate * reset;

    product[0] = tape[0] = to_recurrent * recurrent * (1 - reset);
    product[hidden] = tape[hidden] =
        replaced * update * (work.entering[token * hidden + unit] - candidate);
    tape[2 * hidden] = to_candidate;
    product[2 * hidden] = tape[3 * hidden] = to_recurrent;
    work.state[i] = state * update;
  }
};

/// Over [sequences][hidden].
struct ExportLast {
  Workspace work;
  float* out;
  KAN_HOST_DEVICE void operator()(std::size_t i) const {
    out[work.rows[i / work.hidden].sequence * work.hidden + i % work.hidden] = work.state[i];
  }
};

/// Over [sequences][hidden].
struct ImportLast {
  Workspace work;
  const float* gradient;
  KAN_HOST_DEVICE void operator()(std::size_t i) const {
    work.state[i] = gradient[work.rows[i / work.hidden].sequence * work.hidden + i % work.hidden];
  }
};

/// Over [3 hidden][width].
struct ClearFrozenRows {
  float* gradient;
  const float* learning_units;
  std::size_t hidden;
  std::size_t width;
  KAN_HOST_DEVICE void operator()(std::size_t i) const {
    if (learning_units[i / width % hidden] == 0) gradient[i] = 0;
  }
};

}  // namespace kan::cells
