#include "adapt/torch/encoder.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/zeros.h>

#include <cmath>

namespace kan::adapt {
namespace {

/// With zeros first, so that paths sort as the layers run, and buckets fill from the top down.
std::string path_of(std::size_t layer, const char* part) {
  return fmt::format("layers/{:03}/{}", layer, part);
}

}  // namespace

TrainableEncoder::TrainableEncoder(const TransformerWeights& weights, int rank, at::ScalarType type,
                                   Engine& engine)
    : weights_(weights),
      rank_(rank),
      // States stay fp32: LibTorch would sum a norm's gradients over all the tokens in bf16.
      bert_(
          weights, [&](const at::Tensor& host) { return engine.upload(host); }, type,
          TorchBert::Attention::spelled_out) {
  for (std::size_t index = 0; rank > 0 && index < weights.shape().layers; ++index) {
    const LayerWeights layer = weights.layer(index);
    for (const BertPart& part : bert_parts) {
      if (part.is_dense)
        frozen_[path_of(index, part.name)] =
            engine.upload(tensor_of((layer.*part.weights).weight).to(type));
    }
  }
}

void TrainableEncoder::start(Tensors& tensors, Key key) const {
  for (std::size_t index = 0; index < weights_.shape().layers; ++index) {
    const LayerWeights layer = weights_.layer(index);
    for (const BertPart& part : bert_parts) {
      const std::string path = path_of(index, part.name);
      const auto& [weight, bias] = layer.*part.weights;
      tensors.set(path + "/bias", tensor_of(bias));
      if (!frozen_.contains(path)) {
        tensors.set(path + "/weight", tensor_of(weight));
        continue;
      }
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
  const PackedTexts texts =
      bert_.pack(tokens, [&](const at::Tensor& host) { return batch.engine->upload(host); });
  const at::Tensor states = bert_.last_states(texts, [&](std::size_t layer, std::size_t part) {
    const std::string path = path_of(layer, bert_parts.at(part).name);
    if (!frozen_.contains(path))
      return PartTensors{tensors[path + "/weight"], tensors[path + "/bias"]};
    return PartTensors{frozen_.at(path), tensors[path + "/bias"], tensors[path + "/down"],
                       tensors[path + "/up"]};
  });
  const at::Tensor grid =
      states.index_select(0, texts.token_of_cell).view({texts.texts, texts.longest, -1});
  const at::Tensor sums = (grid * texts.mask.eq(0).view({texts.texts, texts.longest, 1})).sum(1);
  return sums / sums.square().sum(1, /*keepdim=*/true).sqrt();
}

std::vector<LayerWeights> TrainableEncoder::layers(const State& tensors) const {
  std::vector<LayerWeights> merged(weights_.shape().layers);
  for (std::size_t index = 0; index < merged.size(); ++index) {
    merged[index] = weights_.layer(index);
    for (const BertPart& part : bert_parts) {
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

}  // namespace kan::adapt
