#pragma once

#include "encoder/torch/torch_bert.hpp"
#include "gru/torch/batch.hpp"
#include "gru/torch/tensors.hpp"

namespace kan::adapt {

/// A transformer whose layers learn. What learns is in Tensors, in fp32, under "layers"; the rest
/// is here, on the device. Embeddings never change.
class TrainableEncoder {
 public:
  /// `weights` must outlive it. Matrix multiplications are in `type`.
  TrainableEncoder(const TransformerWeights& weights, int rank, at::ScalarType type,
                   Engine& engine);

  /// Adds tensors that leave it as it was.
  void start(Tensors& tensors, Key key) const;

  /// [reviews, width] in fp32, at length 1.
  [[nodiscard]] at::Tensor vectors(const Tensors& tensors, const Batch& batch) const;

  /// With the updates merged in.
  [[nodiscard]] std::vector<LayerWeights> layers(const State& tensors) const;

 private:
  const TransformerWeights& weights_;
  std::int64_t rank_;
  TorchBert bert_;
  std::map<std::string, at::Tensor> frozen_;
};

}  // namespace kan::adapt
