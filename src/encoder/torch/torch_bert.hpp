#pragma once

#include <functional>
#include "encoder/bert_parts.hpp"
#include "encoder/torch/packed_texts.hpp"
#include "kernels/add_norm.hpp"

namespace kan {

/// A part's weights on the device. A dense part may have a low-rank update, `up` times `down` (Hu
/// et al. 2022).
struct PartTensors {
  /// Adds the product of the rows and a matrix to `sums`, and returns those.
  using AddProduct = std::function<at::Tensor(const at::Tensor& rows, const at::Tensor& sums)>;

  at::Tensor weight, bias, down, up;
  AddProduct add_product;  ///< if set, it takes the place of `weight`
};

/// A GPU's steps in bf16 that pad nothing, and pass over memory once. They have no gradients.
struct Fusion {
  static bool fits(const TransformerShape& shape);

  /// The three inputs and the result are [tokens, heads, width / heads].
  std::function<at::Tensor(const at::Tensor& queries, const at::Tensor& keys,
                           const at::Tensor& values, const PackedTexts& texts)>
      attend;
  std::function<void(const AddNorm&)> add_and_normalise;
};

/// Host copies, in fp32.
at::Tensor tensor_of(const std::vector<float>& values);
at::Tensor tensor_of(const Array<float>& array);

/// BERT's forward pass in LibTorch, for encoding and for adapting. It holds the embeddings, which
/// never change.
class TorchBert {
 public:
  using Upload = std::function<at::Tensor(const at::Tensor& host)>;
  /// `part` is a place in bert_parts.
  using PartOf = std::function<PartTensors(std::size_t layer, std::size_t part)>;
  /// The fused kernels' gradients do not repeat their bits on a GPU, so training spells attention
  /// out.
  enum class Attention : std::uint8_t { fused, spelled_out };

  /// States keep the type that `upload` gives. Matrix multiplications are in `type`.
  TorchBert(const TransformerWeights& weights, const Upload& upload, at::ScalarType type,
            Attention attention);

  /// A copy that shares the embeddings, and whose texts need no grid.
  [[nodiscard]] TorchBert with(const Fusion& fusion) const;
  [[nodiscard]] PackedTexts pack(std::span<const TokenIds> batch, const Upload& upload) const;

  /// [tokens, width], after so many layers.
  [[nodiscard]] at::Tensor states_after(std::size_t layers, const PackedTexts& texts,
                                        const PartOf& part_of) const;
  /// The same, of the layer that is read.
  [[nodiscard]] at::Tensor last_states(const PackedTexts& texts, const PartOf& part_of) const;
  /// What the layers above it make of those.
  [[nodiscard]] at::Tensor top_states(const at::Tensor& states, const PackedTexts& texts,
                                      const PartOf& part_of) const;

 private:
  [[nodiscard]] at::Tensor run_layers(at::Tensor states, std::size_t first, std::size_t end,
                                      const PackedTexts& texts, const PartOf& part_of) const;
  [[nodiscard]] at::Tensor dense(const PartTensors& part, const at::Tensor& rows) const;
  [[nodiscard]] at::Tensor dense_with_gelu(const PartTensors& part, const at::Tensor& rows) const;
  /// It may write over `sums`.
  [[nodiscard]] at::Tensor add_and_normalise(const PartTensors& norm, const at::Tensor& sums,
                                             const at::Tensor& residual) const;
  [[nodiscard]] at::Tensor attend(const at::Tensor& projected, const PackedTexts& texts) const;

  const TransformerWeights& weights_;
  at::ScalarType type_;
  Attention attention_;
  std::optional<Fusion> fusion_;
  at::Tensor words_, positions_;
  PartTensors embedding_norm_;
};

}  // namespace kan
