#pragma once

#include <compare>
#include <cstdint>
#include <span>

namespace kan {

/// The candidate state's activation.
enum class Activation : std::uint8_t {
  tanh,
  leaky_clip,  ///< min(max(slope u, u), offset + slope u), for SRK's retention network
};

namespace leaky_clip {
constexpr float slope = 0.01F;
constexpr float offset = 0.9F;
constexpr float knee = offset / (1 - slope);
}  // namespace leaky_clip

/// PyTorch's layout: the rows of each tensor are the reset, update and candidate gates in turn.
template <typename Number>
struct GruTensors {
  Number* weight_ih = nullptr;  ///< [3 hidden, input]
  Number* weight_hh = nullptr;  ///< [3 hidden, hidden]
  Number* bias_ih = nullptr;    ///< [3 hidden]
  Number* bias_hh = nullptr;    ///< [3 hidden]
};

struct GruShape {
  int input = 0;
  int hidden = 0;
  Activation activation = Activation::tanh;

  auto operator<=>(const GruShape&) const = default;
};

enum class GruOutput : std::uint8_t {
  last_state,  ///< [sequences, hidden], each at its last real token
  all_states,  ///< [tokens, hidden]
};

/// One pass over a ragged batch: sequences lie end to end, with no padding.
/// Pointers are in the memory of the kernel's device; `offsets` is always on the host.
struct GruCall {
  int input = 0;
  int hidden = 0;
  Activation activation = Activation::tanh;
  GruTensors<const float> weights;
  bool same_weights = false;  ///< as in this Gru's last call, which also kept no tape
  /// [hidden], 0 for a unit whose rows get no gradient. Null: every unit learns.
  const float* learning_units = nullptr;

  /// Sequence i is tokens offsets[i] to offsets[i + 1]; none is empty, and offsets[0] is 0.
  std::span<const std::int32_t> offsets;
  const float* table = nullptr;  ///< [table_rows, input]
  int table_rows = 0;
  const std::int32_t* rows = nullptr;           ///< each token's row. Null: token i is row i
  const std::uint32_t* dropout_keys = nullptr;  ///< one for each token. Null: no dropout
  float dropout_rate = 0;
  /// On a CPU and with no tape, the caller may multiply by weight_ih itself. `input` is then 0, and
  /// this is [tokens, 3 hidden], without the bias.
  const float* projected = nullptr;

  GruOutput output = GruOutput::last_state;
  bool keep_tape = false;  ///< `backward` will follow

  [[nodiscard]] GruShape shape() const { return {input, hidden, activation}; }
  [[nodiscard]] int sequences() const { return static_cast<int>(offsets.size()) - 1; }
  [[nodiscard]] int tokens() const { return offsets.back(); }
  [[nodiscard]] int output_rows() const {
    return output == GruOutput::last_state ? sequences() : tokens();
  }
};

/// A GRU layer with lookup and dropout fused in. It holds a reusable workspace but no weights.
///
/// There is no gradient for the inputs. Word vectors are frozen, and a method that scales its
/// inputs scales the columns of `weight_ih` instead, which saves a matrix product per token.
class Gru {
 public:
  virtual ~Gru() = default;

  virtual void forward(const GruCall& call, float* output) = 0;

  /// Overwrites `gradients`. It consumes the tape of the last `forward`, whose buffers must
  /// still be alive.
  virtual void backward(const float* output_gradient, const GruTensors<float>& gradients) = 0;
};

}  // namespace kan
