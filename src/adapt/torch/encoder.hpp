#pragma once

#include "encoder/adapt_options.hpp"
#include "encoder/torch/torch_bert.hpp"
#include "gru/torch/batch.hpp"
#include "gru/torch/tensors.hpp"

namespace kan::adapt {

/// bf16, unless this processor would only imitate it.
Precision native_float_precision();

/// A transformer whose upper layers learn. What learns is in Tensors, in fp32, under "layers"; the
/// rest is here, on the device. Embeddings never change.
class TrainableEncoder {
 public:
  /// `weights` must outlive it. With int8, only the matrices that do not learn are quantised.
  TrainableEncoder(const TransformerWeights& weights, const AdaptOptions& options,
                   Precision precision, Engine& engine);

  /// Adds tensors that leave it as it was.
  void start(Tensors& tensors, Key key) const;

  /// [reviews, width] in fp32, at length 1.
  [[nodiscard]] at::Tensor vectors(const Tensors& tensors, const Batch& batch) const;

  /// With the updates merged in.
  [[nodiscard]] std::vector<LayerWeights> layers(const State& tensors) const;

 private:
  [[nodiscard]] PartTensors part_of(const Tensors& tensors, std::size_t layer,
                                    const BertPart& part) const;

  const TransformerWeights& weights_;
  std::int64_t rank_;
  std::size_t first_learner_;  ///< the lowest layer that learns
  TorchBert bert_;
  std::map<std::string, PartTensors> frozen_;
};

}  // namespace kan::adapt
