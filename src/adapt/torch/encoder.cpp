#include "adapt/torch/encoder.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/zeros.h>

#include <cmath>

#include "adapt/torch/frozen_matrix.hpp"
#include "encoder/low_rank_update.hpp"
#include "kernels/hardware.hpp"

namespace kan::adapt {
namespace {

/// Of all the products that are not in int8.
at::ScalarType type_for(Precision precision) {
  const Precision floats = precision == Precision::int8 ? native_float_precision() : precision;
  return floats == Precision::bf16 ? at::kBFloat16 : at::kFloat;
}

}  // namespace

Precision native_float_precision() {
  return std::ranges::count(instruction_sets(), "bf16") > 0 ? Precision::bf16 : Precision::fp32;
}

TrainableEncoder::TrainableEncoder(const TransformerWeights& weights, const AdaptOptions& options,
                                   Precision precision, Engine& engine)
    : weights_(weights),
      rank_(options.rank),
      first_learner_(options.frozen_layers),
      // States stay fp32: LibTorch would sum a norm's gradients over all the tokens in bf16.
      bert_(
          weights, [&](const at::Tensor& host) { return engine.upload(host); }, type_for(precision),
          TorchBert::Attention::spelled_out) {
  for (std::size_t index = 0; index < weights.shape().layers; ++index) {
    const bool learns = index >= first_learner_;
    const LayerWeights layer = weights.layer(index);
    for (const BertPart& part : bert_parts) {
      if (learns && (!part.is_dense || rank_ == 0)) continue;
      const auto& [weight, bias] = layer.*part.weights;
      PartTensors& kept = frozen_[path_of(index, part)];
      if (part.is_dense && precision == Precision::int8) {
        kept.add_product = frozen_in_int8(weight, /*passes_gradients=*/learns);
      } else {
        kept.weight =
            engine.upload(tensor_of(weight).to(part.is_dense ? type_for(precision) : at::kFloat));
      }
      if (!learns) kept.bias = engine.upload(tensor_of(bias));
    }
  }
}

void TrainableEncoder::start(Tensors& tensors, Key key) const {
  for (std::size_t index = first_learner_; index < weights_.shape().layers; ++index) {
    const LayerWeights layer = weights_.layer(index);
    for (const BertPart& part : bert_parts) {
      const std::string path = path_of(index, part);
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

PartTensors TrainableEncoder::part_of(const Tensors& tensors, std::size_t layer,
                                      const BertPart& part) const {
  const std::string path = path_of(layer, part);
  if (!frozen_.contains(path)) return {tensors[path + "/weight"], tensors[path + "/bias"]};
  PartTensors found = frozen_.at(path);
  if (layer < first_learner_) return found;
  found.bias = tensors[path + "/bias"];
  found.down = tensors[path + "/down"];
  found.up = tensors[path + "/up"];
  return found;
}

at::Tensor TrainableEncoder::vectors(const Tensors& tensors, const Batch& batch) const {
  std::vector<TokenIds> tokens;
  tokens.reserve(batch.documents.size());
  for (const int document : batch.documents) tokens.push_back(batch.source->tokens(document));
  const PackedTexts texts =
      bert_.pack(tokens, [&](const at::Tensor& host) { return batch.engine->upload(host); });
  const at::Tensor states = bert_.last_states(texts, [&](std::size_t layer, std::size_t part) {
    return part_of(tensors, layer, bert_parts.at(part));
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
    if (index < first_learner_) continue;
    for (const BertPart& part : bert_parts) {
      const std::string path = path_of(index, part);
      const auto learned = [&](const char* name) { return tensors.get<Array<float>>(path + name); };
      auto& [weight, bias] = merged[index].*part.weights;
      bias = learned("/bias").values;
      if (frozen_.contains(path)) {
        add_low_rank(learned("/up"), learned("/down"), weight);
      } else {
        weight = learned("/weight");
      }
    }
  }
  return merged;
}

}  // namespace kan::adapt
