#include "encoder/torch/torch_bert.hpp"
#include <ATen/TensorOperators.h>
#include <ATen/ops/_addmm_activation.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/tensor.h>
#include <cmath>

namespace kan {

bool Fusion::fits(const TransformerShape& shape) {
  // These are the heads that FlashAttention takes.
  const std::size_t depth = shape.width / shape.heads;
  return AddNorm::fits(shape.width) && depth % 8 == 0 && depth <= 256;
}

at::Tensor tensor_of(const std::vector<float>& values) { return at::tensor(at::ArrayRef(values)); }
at::Tensor tensor_of(const Array<float>& array) {
  return tensor_of(array.values).view(array.shape);
}

TorchBert::TorchBert(const TransformerWeights& weights, const Upload& upload, at::ScalarType type,
                     Attention attention)
    : weights_(weights),
      type_(type),
      attention_(attention),
      words_(upload(tensor_of(weights.word_embeddings()))),
      positions_(upload(tensor_of(weights.position_embeddings()))),
      embedding_norm_{upload(tensor_of(weights.embedding_norm().weight)),
                      upload(tensor_of(weights.embedding_norm().bias))} {}

TorchBert TorchBert::with(const Fusion& fusion) const {
  TorchBert fused = *this;
  fused.fusion_ = fusion;
  return fused;
}

PackedTexts TorchBert::pack(std::span<const TokenIds> batch, const Upload& upload) const {
  return {batch, weights_, fusion_ ? std::nullopt : std::optional(type_), upload};
}

at::Tensor TorchBert::states_after(std::size_t layers, const PackedTexts& texts,
                                   const PartOf& part_of) const {
  const at::Tensor embedded = add_and_normalise(embedding_norm_, words_.index_select(0, texts.ids),
                                                positions_.index_select(0, texts.positions));
  return run_layers(embedded, 0, layers, texts, part_of);
}

at::Tensor TorchBert::last_states(const PackedTexts& texts, const PartOf& part_of) const {
  const TransformerShape shape = weights_.shape();
  return states_after(shape.layers - shape.layers_above, texts, part_of);
}

at::Tensor TorchBert::top_states(const at::Tensor& states, const PackedTexts& texts,
                                 const PartOf& part_of) const {
  const TransformerShape shape = weights_.shape();
  return run_layers(states, shape.layers - shape.layers_above, shape.layers, texts, part_of);
}

at::Tensor TorchBert::run_layers(at::Tensor states, std::size_t first, std::size_t end,
                                 const PackedTexts& texts, const PartOf& part_of) const {
  for (std::size_t layer = first; layer < end; ++layer) {
    std::array<PartTensors, bert_parts.size()> parts;
    for (std::size_t part = 0; part < parts.size(); ++part) parts.at(part) = part_of(layer, part);
    const auto& [attention_in, attention_out, attention_norm, expand, contract, output_norm] =
        parts;
    const at::Tensor mixed = attend(dense(attention_in, states), texts);
    states = add_and_normalise(attention_norm, dense(attention_out, mixed), states);
    states =
        add_and_normalise(output_norm, dense(contract, dense_with_gelu(expand, states)), states);
  }
  return states;
}

at::Tensor TorchBert::dense(const PartTensors& part, const at::Tensor& rows) const {
  const at::Tensor inputs = rows.to(type_);
  if (part.add_product) {
    const at::Tensor bias = part.bias.to(type_);
    if (!part.down.defined()) return part.add_product(inputs, bias.repeat({rows.size(0), 1}));
    return part.add_product(
        inputs, at::linear(at::linear(inputs, part.down.to(type_)), part.up.to(type_), bias));
  }
  at::Tensor outputs = at::linear(inputs, part.weight.to(type_), part.bias.to(type_));
  if (!part.down.defined()) return outputs;
  return outputs.addmm_(at::linear(inputs, part.down.to(type_)), part.up.to(type_).t());
}

at::Tensor TorchBert::dense_with_gelu(const PartTensors& part, const at::Tensor& rows) const {
  if (!fusion_) return at::gelu(dense(part, rows));
  // cuBLAS takes GELU's approximation by tanh, which errs by under 0.0005.
  return at::_addmm_activation(part.bias, rows, part.weight.t(), 1, 1, /*use_gelu=*/true);
}

at::Tensor TorchBert::add_and_normalise(const PartTensors& norm, const at::Tensor& sums,
                                        const at::Tensor& residual) const {
  const TransformerShape shape = weights_.shape();
  if (!fusion_) {
    return at::layer_norm(sums.to(residual.scalar_type()).add_(residual), {sums.size(1)},
                          norm.weight, norm.bias, shape.epsilon);
  }
  const auto packs = [](const at::Tensor& values) {
    TORCH_CHECK(values.is_contiguous() && values.scalar_type() == at::kBFloat16);
    return static_cast<AddNorm::Pack*>(values.data_ptr());
  };
  fusion_->add_and_normalise({static_cast<std::size_t>(sums.size(0)), shape.width, packs(sums),
                              packs(residual), packs(norm.weight), packs(norm.bias),
                              shape.epsilon});
  return sums;
}

at::Tensor TorchBert::attend(const at::Tensor& projected, const PackedTexts& texts) const {
  const auto heads = static_cast<std::int64_t>(weights_.shape().heads);
  if (fusion_) {
    const std::vector<at::Tensor> rows =
        projected.view({projected.size(0), 3, heads, -1}).unbind(1);
    return fusion_->attend(rows[0], rows[1], rows[2], texts).flatten(1);
  }
  const std::vector<at::Tensor> grid = texts.to_grid(projected, heads).unbind();
  if (attention_ == Attention::fused)
    return texts.from_grid(at::scaled_dot_product_attention(grid[0], grid[1], grid[2], texts.mask));
  const at::Tensor queries = grid[0] / std::sqrt(static_cast<double>(grid[0].size(3)));
  return texts.from_grid(
      queries.matmul(grid[1].transpose(2, 3)).add_(texts.mask).softmax(3).matmul(grid[2]));
}

}  // namespace kan
