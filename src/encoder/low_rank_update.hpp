#pragma once

#include "encoder/safetensors.hpp"
#include "kernels/transformer.hpp"

namespace kan {

/// Adds `up` times `down` to `weight` (Hu et al. 2022).
void add_low_rank(const Array<float>& up, const Array<float>& down, Array<float>& weight);

/// What adapting changed in an encoder, in a hundredth of its size. It is merged into the weights
/// as they load, so it costs no time for a token.
class LowRankUpdate {
 public:
  /// Throws InputError.
  explicit LowRankUpdate(const Path& file);

  /// `tensors` has a part's "up" and "down", or its "weight", and its "bias", under `path_of`.
  static void write(const State& tensors, std::string_view base, const Path& file);

  /// The first part of the fingerprint of the encoder that it was made for.
  [[nodiscard]] std::string base() const { return file_.metadata("base"); }
  [[nodiscard]] std::string fingerprint() const { return file_.fingerprint(); }

  void apply(std::size_t index, LayerWeights& layer) const;

 private:
  Safetensors file_;
};

}  // namespace kan
