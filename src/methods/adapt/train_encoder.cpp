#include "methods/adapt/train_encoder.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <cmath>

namespace kan::adapt {
namespace {

struct Part {
  const char* name;
  Affine LayerWeights::* weights;
  bool is_dense;
};

constexpr std::array parts{Part{"attention_in", &LayerWeights::attention_in, true},
                           Part{"attention_out", &LayerWeights::attention_out, true},
                           Part{"attention_norm", &LayerWeights::attention_norm, false},
                           Part{"expand", &LayerWeights::expand, true},
                           Part{"contract", &LayerWeights::contract, true},
                           Part{"output_norm", &LayerWeights::output_norm, false}};

/// With zeros first, so that paths sort as the layers run, and buckets fill from the top down.
std::string path_of(std::size_t layer, const char* part) {
  return fmt::format("layers/{:03}/{}", layer, part);
}

at::Tensor tensor_of(const std::vector<float>& values) { return at::tensor(at::ArrayRef(values)); }
at::Tensor tensor_of(const Array<float>& array) {
  return tensor_of(array.values).view(array.shape);
}

}  // namespace

TrainableEncoder::TrainableEncoder(const TransformerWeights& weights, int rank, at::ScalarType type,
                                   Engine& engine)
    : weights_(weights),
      rank_(rank),
      type_(type),
      words_(engine.upload(tensor_of(weights.word_embeddings()))),
      positions_(engine.upload(tensor_of(weights.position_embeddings()))),
      gain_(engine.upload(tensor_of(weights.embedding_norm().weight))),
      shift_(engine.upload(tensor_of(weights.embedding_norm().bias))) {
  for (std::size_t index = 0; rank > 0 && index < weights.shape().layers; ++index) {
    const LayerWeights layer = weights.layer(index);
    for (const Part& part : parts) {
      if (part.is_dense)
        frozen_[path_of(index, part.name)] =
            engine.upload(tensor_of((layer.*part.weights).weight).to(type));
    }
  }
}

void TrainableEncoder::start(Tensors& tensors, Key key) const {
  for (std::size_t index = 0; index < weights_.shape().layers; ++index) {
    const LayerWeights layer = weights_.layer(index);
    for (const Part& part : parts) {
      const std::string path = path_of(index, part.name);
      const auto& [weight, bias] = layer.*part.weights;
      tensors.set(path + "/bias", tensor_of(bias));
      if (!frozen_.contains(path)) {
        tensors.set(path + "/weight", tensor_of(weight));
        continue;
      }
      // The update is up times down (Hu et al. 2022).
      const std::int64_t inputs = weight.shape[1];
      tensors.set(path + "/down",
                  uniform_tensor({rank_, inputs}, 2 / std::sqrt(static_cast<double>(inputs)),
                                 key.with(path)));
      tensors.set(path + "/up", at::zeros({weight.shape[0], rank_}));
    }
  }
}

at::Tensor TrainableEncoder::vectors(const Tensors& tensors, const Batch& batch) const {
  std::vector<TokenIds> tokens;
  tokens.reserve(batch.documents.size());
  for (const int document : batch.documents) tokens.push_back(batch.source->tokens(document));
  const PackedTexts texts(tokens, weights_, type_,
                          [&](const at::Tensor& host) { return batch.engine->upload(host); });
  // States stay fp32: LibTorch would sum a norm's gradients over all the tokens in bf16.
  at::Tensor states = at::layer_norm(
      words_.index_select(0, texts.ids).add_(positions_.index_select(0, texts.positions)),
      {words_.size(1)}, gain_, shift_, weights_.shape().epsilon);
  for (std::size_t layer = 0; layer < weights_.shape().layers; ++layer) {
    const auto through = [&](const char* part, const at::Tensor& rows) {
      return dense(tensors, path_of(layer, part), rows.to(type_));
    };
    const at::Tensor mixed = attend(through("attention_in", states), texts);
    states = normalise(tensors, path_of(layer, "attention_norm"),
                       through("attention_out", mixed).to(at::kFloat).add_(states));
    const at::Tensor expanded = at::gelu(through("expand", states));
    states = normalise(tensors, path_of(layer, "output_norm"),
                       through("contract", expanded).to(at::kFloat).add_(states));
  }
  const at::Tensor grid =
      states.index_select(0, texts.token_of_cell).view({texts.texts, texts.longest, -1});
  const at::Tensor sums = (grid * texts.mask.eq(0).view({texts.texts, texts.longest, 1})).sum(1);
  return sums / sums.square().sum(1, /*keepdim=*/true).sqrt();
}

std::vector<LayerWeights> TrainableEncoder::layers(const State& tensors) const {
  std::vector<LayerWeights> merged(weights_.shape().layers);
  for (std::size_t index = 0; index < merged.size(); ++index) {
    merged[index] = weights_.layer(index);
    for (const Part& part : parts) {
      const std::string path = path_of(index, part.name);
      const auto learned = [&](const char* name) { return tensors.get<Array<float>>(path + name); };
      auto& [weight, bias] = merged[index].*part.weights;
      bias = learned("/bias").values;
      weight = frozen_.contains(path)
                   ? to_array(at::addmm(tensor_of(weight), tensor_of(learned("/up")),
                                        tensor_of(learned("/down"))))
                   : learned("/weight");
    }
  }
  return merged;
}

at::Tensor TrainableEncoder::dense(const Tensors& tensors, const std::string& path,
                                   const at::Tensor& rows) const {
  const auto learned = [&](const char* name) { return tensors[path + name].to(type_); };
  if (rank_ == 0) return at::linear(rows, learned("/weight"), learned("/bias"));
  return at::linear(rows, frozen_.at(path), learned("/bias"))
      .addmm_(at::linear(rows, learned("/down")), learned("/up").t());
}

at::Tensor TrainableEncoder::normalise(const Tensors& tensors, const std::string& path,
                                       const at::Tensor& rows) const {
  return at::layer_norm(rows, {rows.size(1)}, tensors[path + "/weight"], tensors[path + "/bias"],
                        weights_.shape().epsilon);
}

// Spelled out, because the fused kernels' gradients do not repeat their bits on a card.
at::Tensor TrainableEncoder::attend(const at::Tensor& projected, const PackedTexts& texts) const {
  const std::vector<at::Tensor> grid =
      texts.to_grid(projected, static_cast<std::int64_t>(weights_.shape().heads)).unbind();
  const at::Tensor queries = grid[0] / std::sqrt(static_cast<double>(grid[0].size(3)));
  return texts.from_grid(
      queries.matmul(grid[1].transpose(2, 3)).add_(texts.mask).softmax(3).matmul(grid[2]));
}

}  // namespace kan::adapt
