#include "encoder/torch/transformer.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/embedding_bag.h>
#include <c10/core/InferenceMode.h>

#include "encoder/torch/torch_bert.hpp"
#include "kernels/torch/failures.hpp"

namespace kan {
namespace {

class TorchTransformer final : public Transformer {
 public:
  TorchTransformer(const TransformerWeights& weights, at::TensorOptions options, std::string name)
      : weights_(weights),
        options_(options),
        name_(std::move(name)),
        bert_(
            weights, [&](const at::Tensor& host) { return host.to(options); },
            options.dtype().toScalarType(), TorchBert::Attention::fused) {
    for (std::size_t index = 0; index < weights.shape().layers; ++index) {
      const LayerWeights layer = weights.layer(index);
      for (const BertPart& part : bert_parts) {
        const auto& [weight, bias] = layer.*part.weights;
        parts_.push_back({tensor_of(weight).to(options), tensor_of(bias).to(options)});
      }
    }
  }

  [[nodiscard]] Array<float> run(std::span<const TokenIds> batch, Pooling pooling) const override {
    return explaining_failures([&] {
      const c10::InferenceMode no_gradients;
      const PackedTexts layout(batch, weights_, options_.dtype().toScalarType(),
                               [&](const at::Tensor& host) { return host.to(options_.device()); });
      const auto part_of = [&](std::size_t layer, std::size_t part) {
        return parts_[layer * bert_parts.size() + part];
      };
      const auto means_of = [&](const at::Tensor& rows) {
        constexpr std::int64_t mean_mode = 1;
        return std::get<0>(at::embedding_bag(rows.to(at::kFloat),
                                             at::arange(rows.size(0), layout.starts.options()),
                                             layout.starts, false, mean_mode));
      };
      const at::Tensor read = bert_.last_states(layout, part_of);
      at::Tensor states = pooling == Pooling::mean ? means_of(read) : read.to(at::kFloat);
      if (pooling == Pooling::none_and_top)
        states = at::cat({states, means_of(bert_.top_states(read, layout, part_of))});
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
  const TransformerWeights& weights_;
  at::TensorOptions options_;
  std::string name_;
  TorchBert bert_;
  std::vector<PartTensors> parts_;  ///< [layers, parts]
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
