#include "encoder/torch/torch_bert.hpp"
#include <ATen/TensorOperators.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/tensor.h>
#include <cmath>

namespace kan {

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

at::Tensor TorchBert::last_states(const PackedTexts& texts, const PartOf& part_of) const {
  const at::Tensor embedded = normalise(
      embedding_norm_,
      words_.index_select(0, texts.ids).add_(positions_.index_select(0, texts.positions)));
  const TransformerShape shape = weights_.shape();
  return run_layers(embedded, 0, shape.layers - shape.layers_above, texts, part_of);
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
    states = normalise(attention_norm,
                       dense(attention_out, mixed).to(states.scalar_type()).add_(states));
    const at::Tensor expanded = at::gelu(dense(expand, states));
    states =
        normalise(output_norm, dense(contract, expanded).to(states.scalar_type()).add_(states));
  }
  return states;
}

at::Tensor TorchBert::dense(const PartTensors& part, const at::Tensor& rows) const {
  const at::Tensor inputs = rows.to(type_);
  at::Tensor outputs = at::linear(inputs, part.weight.to(type_), part.bias.to(type_));
  if (!part.down.defined()) return outputs;
  return outputs.addmm_(at::linear(inputs, part.down.to(type_)), part.up.to(type_).t());
}

at::Tensor TorchBert::normalise(const PartTensors& part, const at::Tensor& rows) const {
  return at::layer_norm(rows, {rows.size(1)}, part.weight, part.bias, weights_.shape().epsilon);
}

at::Tensor TorchBert::attend(const at::Tensor& projected, const PackedTexts& texts) const {
  const std::vector<at::Tensor> grid =
      texts.to_grid(projected, static_cast<std::int64_t>(weights_.shape().heads)).unbind();
  if (attention_ == Attention::fused)
    return texts.from_grid(at::scaled_dot_product_attention(grid[0], grid[1], grid[2], texts.mask));
  const at::Tensor queries = grid[0] / std::sqrt(static_cast<double>(grid[0].size(3)));
  return texts.from_grid(
      queries.matmul(grid[1].transpose(2, 3)).add_(texts.mask).softmax(3).matmul(grid[2]));
}

}  // namespace kan
