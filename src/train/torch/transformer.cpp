#include "train/torch/transformer.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <c10/core/InferenceMode.h>

#include "train/torch/engine.hpp"
#include "train/torch/packed_texts.hpp"

namespace kan {
namespace {

template <typename Number>
at::Tensor upload(const std::vector<Number>& values, at::IntArrayRef shape, at::TensorOptions to) {
  return at::from_blob(const_cast<Number*>(values.data()), shape,
                       c10::CppTypeToScalarType<Number>::value)
      .to(to, /*non_blocking=*/false, /*copy=*/true);
}

struct Pair {
  Pair(const Affine& affine, at::TensorOptions to)
      : weight(upload(affine.weight.values, affine.weight.shape, to)),
        bias(upload(affine.bias, {std::ssize(affine.bias)}, to)) {}

  at::Tensor weight, bias;
};

struct Layer {
  Pair attention_in, attention_out, attention_norm, expand, contract, output_norm;
};

class TorchTransformer final : public Transformer {
 public:
  TorchTransformer(const TransformerWeights& weights, at::TensorOptions options, std::string name)
      : weights_(weights),
        options_(options),
        name_(std::move(name)),
        width_(static_cast<std::int64_t>(weights.shape().width)),
        words_(upload(weights.word_embeddings().values, {weights.shape().vocabulary, width_},
                      options)),
        positions_(upload(weights.position_embeddings().values, weights.position_embeddings().shape,
                          options)),
        embedding_norm_(weights.embedding_norm(), options) {
    for (std::size_t index = 0; index < weights.shape().layers; ++index) {
      const LayerWeights own = weights.layer(index);
      layers_.push_back({{own.attention_in, options},
                         {own.attention_out, options},
                         {own.attention_norm, options},
                         {own.expand, options},
                         {own.contract, options},
                         {own.output_norm, options}});
    }
  }

  [[nodiscard]] Array<float> run(std::span<const TokenIds> batch, Pooling pooling) const override {
    return explaining_failures([&] {
      const c10::InferenceMode no_gradients;
      const PackedTexts layout(batch, weights_, options_.dtype().toScalarType(),
                               [&](const at::Tensor& host) { return host.to(options_.device()); });
      at::Tensor states = last_states(layout).to(at::kFloat);
      if (pooling == Pooling::mean) {
        constexpr std::int64_t mean_mode = 1;
        states = std::get<0>(at::embedding_bag(states,
                                               at::arange(states.size(0), layout.starts.options()),
                                               layout.starts, false, mean_mode));
      }
      states = states.cpu().contiguous();
      const auto* const values = states.const_data_ptr<float>();
      return Array<float>{states.sizes().vec(), {values, values + states.numel()}};
    });
  }

  [[nodiscard]] std::size_t batch_tokens() const override {
    return options_.device().is_cpu() ? 512 : 32'768;
  }
  [[nodiscard]] bool is_reentrant() const override { return false; }
  [[nodiscard]] std::string describe() const override { return name_; }

 private:
  [[nodiscard]] at::Tensor last_states(const PackedTexts& layout) const {
    at::Tensor states = normalise(
        words_.index_select(0, layout.ids).add_(positions_.index_select(0, layout.positions)),
        embedding_norm_);
    for (const Layer& layer : layers_) {
      const at::Tensor mixed = attend(apply(layer.attention_in, states), layout);
      states = normalise(apply(layer.attention_out, mixed).add_(states), layer.attention_norm);
      const at::Tensor expanded = at::gelu(apply(layer.expand, states));
      states = normalise(apply(layer.contract, expanded).add_(states), layer.output_norm);
    }
    return states;
  }

  [[nodiscard]] at::Tensor attend(const at::Tensor& projected, const PackedTexts& layout) const {
    const auto heads = static_cast<std::int64_t>(weights_.shape().heads);
    const at::Tensor parts = layout.to_grid(projected, heads);
    return layout.from_grid(
        at::scaled_dot_product_attention(parts[0], parts[1], parts[2], layout.mask));
  }

  static at::Tensor apply(const Pair& dense, const at::Tensor& rows) {
    return at::linear(rows, dense.weight, dense.bias);
  }

  [[nodiscard]] at::Tensor normalise(const at::Tensor& rows, const Pair& norm) const {
    return at::layer_norm(rows, {width_}, norm.weight, norm.bias, weights_.shape().epsilon);
  }

  const TransformerWeights& weights_;
  at::TensorOptions options_;
  std::string name_;
  std::int64_t width_;
  at::Tensor words_, positions_;
  Pair embedding_norm_;
  std::vector<Layer> layers_;
};

}  // namespace

EncoderBackend torch_backend(c10::Device device, Precision precision, std::string device_name) {
  const auto make = [=, name = std::move(device_name)](const TransformerWeights& weights,
                                                       ThreadPool& /*pool*/) {
    if (precision == Precision::int8)
      throw InputError(
          "int8 is only for our kernels on a CPU; give `run.device` cpu, or set run.precision to "
          "bf16 or fp32");
    return explaining_failures([&] {
      return std::make_unique<TorchTransformer>(
          weights,
          at::device(device).dtype(precision == Precision::bf16 ? at::kBFloat16 : at::kFloat),
          fmt::format("{} ({}, LibTorch)", name, name_of(precision)));
    });
  };
  return {.make = make, .precision = precision};
}

}  // namespace kan
