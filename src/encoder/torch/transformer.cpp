#include "encoder/torch/transformer.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/embedding_bag.h>
#include <c10/core/InferenceMode.h>

#include "base/log.hpp"
#include "kernels/torch/failures.hpp"

namespace kan {
namespace {

/// Their lengths lie around the sizes of attention's tiles.
std::vector<std::vector<std::int32_t>> trial_texts(const TransformerWeights& weights) {
  constexpr std::int64_t reserved_positions = 2;
  const std::int64_t most = weights.position_embeddings().shape[0] - reserved_positions;
  std::vector<std::vector<std::int32_t>> texts;
  for (std::int64_t drawn = 0; const std::int64_t length : {130, 2, 65, 7}) {
    for (std::int32_t& id : texts.emplace_back(std::min(length, most)))
      id = static_cast<std::int32_t>(++drawn * 7919 % weights.shape().vocabulary);
  }
  return texts;
}

class TorchTransformer final : public Transformer {
 public:
  TorchTransformer(const TransformerWeights& weights, TorchPlace place, Precision precision)
      : place_(std::move(place)),
        precision_(precision),
        plain_(weights, std::bind_front(&TorchTransformer::upload_weights, this), type(),
               TorchBert::Attention::fused) {
    for (std::size_t index = 0; index < weights.shape().layers; ++index) {
      const LayerWeights layer = weights.layer(index);
      for (const BertPart& part : bert_parts) {
        const auto& [weight, bias] = layer.*part.weights;
        parts_.push_back({upload_weights(tensor_of(weight)), upload_weights(tensor_of(bias))});
      }
    }
    if (!place_.fusion || precision != Precision::bf16 || !Fusion::fits(weights.shape())) return;
    const TorchBert fused = plain_.with(*place_.fusion);
    if (const std::string fault = find_fault(fused, weights); fault.empty()) {
      fused_.emplace(fused);
    } else {
      log::warn(
          "the encoder's fused kernels failed their check on {}: {}. Going on with LibTorch's",
          place_.name, fault);
    }
  }

  [[nodiscard]] Array<float> run(std::span<const TokenIds> batch, Pooling pooling) const override {
    return explaining_failures([&] {
      place_.enter();
      const c10::InferenceMode no_gradients;
      const TorchBert& bert = fused_ ? *fused_ : plain_;
      const PackedTexts texts = pack(bert, batch);
      const auto means_of = [&](const at::Tensor& rows) {
        constexpr std::int64_t mean_mode = 1;
        return std::get<0>(
            at::embedding_bag(rows.to(at::kFloat), at::arange(rows.size(0), texts.bounds.options()),
                              texts.bounds.narrow(0, 0, texts.texts), false, mean_mode));
      };
      const at::Tensor read = bert.last_states(texts, part_of());
      at::Tensor states = pooling == Pooling::mean ? means_of(read) : read.to(at::kFloat);
      if (pooling == Pooling::none_and_top)
        states = at::cat({states, means_of(bert.top_states(read, texts, part_of()))});
      states = states.cpu().contiguous();
      const auto* const values = states.const_data_ptr<float>();
      return Array<float>{states.sizes().vec(), {values, values + states.numel()}};
    });
  }

  [[nodiscard]] Batching batching() const override {
    if (place_.device.is_cpu()) return {.fewest_tokens = 48, .most_tokens = 512};
    return {.fewest_tokens = 8192, .most_tokens = 32'768, .frees_the_host = true};
  }
  [[nodiscard]] std::string describe() const override {
    return fmt::format("{} ({}, {})", place_.name, name_of(precision_),
                       fused_ ? "fused" : "LibTorch");
  }

 private:
  [[nodiscard]] at::ScalarType type() const {
    return precision_ == Precision::bf16 ? at::kBFloat16 : at::kFloat;
  }

  /// Rounding on the host leaves only a copy, which is waited for. So any stream may read it.
  [[nodiscard]] at::Tensor upload_weights(const at::Tensor& host) const {
    return host.to(type()).to(place_.device);
  }

  [[nodiscard]] PackedTexts pack(const TorchBert& bert, std::span<const TokenIds> batch) const {
    return bert.pack(batch, [&](const at::Tensor& host) { return host.to(place_.device); });
  }

  [[nodiscard]] TorchBert::PartOf part_of() const {
    return [this](std::size_t layer, std::size_t part) {
      return parts_[layer * bert_parts.size() + part];
    };
  }

  /// One layer has every step, and too little rounding to hide a mistake.
  [[nodiscard]] std::string find_fault(const TorchBert& fused,
                                       const TransformerWeights& weights) const {
    constexpr float allowed = 0.05;
    const c10::InferenceMode no_gradients;
    const auto texts = trial_texts(weights);
    const std::vector<TokenIds> batch(texts.begin(), texts.end());
    const auto states_of = [&](const TorchBert& bert) {
      return bert.states_after(1, pack(bert, batch), part_of()).cpu().to(at::kFloat);
    };
    const at::Tensor expected = states_of(plain_);
    std::string fault;
    try {
      const at::Tensor errors = (states_of(fused) - expected).norm(2, 1) / expected.norm(2, 1);
      const auto worst = errors.max().item<float>();
      return worst < allowed ? "" : fmt::format("a token's relative error is {:.2g}", worst);
    } catch (const c10::Error& error) {
      fault = error.what_without_backtrace();
    } catch (const std::runtime_error& error) {
      fault = error.what();
    }
    // Some faults spoil the GPU for the rest of the process.
    try {
      std::ignore = states_of(plain_);
    } catch (const c10::Error&) {
      throw Error("the encoder's fused kernels failed on {}: {}. Set run.encoder to reference",
                  place_.name, fault);
    }
    return fault;
  }

  TorchPlace place_;
  Precision precision_;
  TorchBert plain_;
  std::optional<TorchBert> fused_;
  std::vector<PartTensors> parts_;  ///< [layers, parts]
};

}  // namespace

EncoderBackend torch_backend(const TorchPlace& place, Precision precision) {
  const auto make = [=](const TransformerWeights& weights, ThreadPool& /*pool*/) {
    if (precision == Precision::int8)
      throw InputError(
          "int8 is only for our kernels on a CPU; give `run.device` cpu, or set run.precision to "
          "bf16 or fp32");
    return explaining_failures([&] {
      place.enter();
      return std::make_unique<TorchTransformer>(weights, place, precision);
    });
  };
  return {.make = make, .precision = precision};
}

}  // namespace kan
