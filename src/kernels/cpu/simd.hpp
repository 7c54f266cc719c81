#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/cpu/transformer_simd.hpp"
#include "kernels/gru.hpp"

/// What the GRU asks of one instruction set.
///
/// Units are handled in *blocks* of one vector's lanes. A *panel* is a strip of a packed matrix,
/// [depth][3][lanes]: the three gates of one block, or three adjacent blocks going backward.
namespace kan::cpu {

/// The planes of a token's gate row, each `Pass::padded` floats. The forward pass leaves the gate
/// values here and the backward pass overwrites them with gradients. In this order the input
/// weights' gradients are the first three planes and the recurrent weights' the last three.
enum Plane : std::uint8_t { candidate_plane, reset_plane, update_plane, recurrent_plane, planes };

/// The sequences that one thread advances together; more would push their states out of cache.
constexpr std::size_t max_bundle = 64;

/// Tokens that are projected, or summed into a weight gradient, in one sweep over the weights.
constexpr std::size_t token_run = 192;

struct Pass {
  GruCall call;
  std::size_t padded = 0;        ///< hidden, rounded up to whole blocks
  std::size_t input_stride = 0;  ///< input, likewise

  const float* input_panels = nullptr;
  const float* recurrent_panels = nullptr;
  const float* backward_panels = nullptr;
  const float* biases = nullptr;  ///< by plane; reset and update hold both biases' sum

  float* gates = nullptr;
  const std::int32_t* gate_rows = nullptr;  ///< each token's gate row. Null: its own
  float* states = nullptr;
  const float* state_gradients = nullptr;  ///< [output rows][padded]

  [[nodiscard]] int length(int sequence) const {
    return call.offsets[sequence + 1] - call.offsets[sequence];
  }

  [[nodiscard]] float* gates_at(int sequence, int step) const {
    const int token = call.offsets[sequence] + step;
    return gates + (gate_rows != nullptr ? gate_rows[token] : token) * (planes * padded);
  }

  [[nodiscard]] bool keeps_states() const {
    return call.keep_tape || call.output == GruOutput::all_states;
  }

  /// The state that enters `step`. Kept states line up with the tokens, as the recurrent
  /// weights' gradient needs, and final ones follow them; otherwise two rows take turns.
  [[nodiscard]] float* state_before(int sequence, int step) const {
    if (!keeps_states()) return states + (2 * sequence + step % 2) * padded;
    const int row =
        step < length(sequence) ? call.offsets[sequence] + step : call.tokens() + sequence;
    return states + row * padded;
  }
};

/// The gradient of one weight matrix and its bias for a range of blocks.
struct GradientJob {
  const float* inputs = nullptr;  ///< [tokens][stride]: what the matrix multiplied
  std::size_t stride = 0;
  std::size_t width = 0;
  Plane first_plane = candidate_plane;
  std::size_t first_block = 0;
  std::size_t end_block = 0;
  float* sums = nullptr;  ///< [block][width + 1][3 planes][lanes]; the extra row is the bias
};

struct Simd {
  const char* name;
  std::size_t lanes;

  /// Rewrites a packed panel in place, in the number format that the products read.
  void (*convert_columns)(float* panel, std::size_t width, std::size_t depth);
  /// Copies one input vector, with dropout if `key` is given.
  void (*look_up)(const GruCall& call, const float* source, const std::uint32_t* key, float* out);
  /// Fills `count` gate rows with the input projection and biases.
  void (*project)(const Pass& pass, const float* inputs, std::size_t count, float* gates);
  /// out = inputs panels + bias, for at most `token_run` rows. Only for sets of full precision.
  void (*affine)(const float* panels, std::span<const float> bias, const float* inputs,
                 std::size_t depth, std::size_t count, float* out);
  /// These two take at most `max_bundle` sequences, longest first.
  void (*advance)(const Pass& pass, std::span<const int> bundle);
  void (*retreat)(const Pass& pass, std::span<const int> bundle, float* carried);
  void (*sum_gradients)(const Pass& pass, const GradientJob& job);

  TransformerSimd transformer;
};

/// Those of full precision come first, the fastest in front.
std::vector<const Simd*> supported_simd();

inline const Simd& fastest_simd() {
  static const Simd* const simd = supported_simd().front();
  return *simd;
}

}  // namespace kan::cpu
