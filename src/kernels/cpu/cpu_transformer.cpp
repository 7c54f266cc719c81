// One thread takes a batch through all the layers. Its texts lie end to end, with no padding.
#include <algorithm>

#include "kernels/cpu/products.hpp"
#include "kernels/cpu/simd.hpp"
#include "kernels/linear.hpp"
#include "kernels/thread_pool.hpp"

namespace kan::cpu {
namespace {

class FloatProduct final : public Product {
 public:
  explicit FloatProduct(Affine layer)
      : inputs_(layer.weight.shape.at(1)), linear_(layer.weight, std::move(layer.bias)) {}

  void take(std::span<const float> row, std::size_t index, Operand& operand) const override {
    std::ranges::copy(row, operand.rows.data() + index * inputs_);
  }
  void multiply(const Operand& operand, std::size_t rows, float* sums) const override {
    linear_.apply({operand.rows.data(), rows * inputs_}, sums);
  }
  void finish(std::span<float> /*sums*/, std::size_t /*index*/,
              const Operand& /*operand*/) const override {}

 private:
  std::size_t inputs_;
  Linear linear_;
};

struct Layer {
  std::unique_ptr<Product> attention_in, attention_out, expand, contract;
  Affine attention_norm, output_norm;
};

/// One batch on its way. A row's steps between two products follow each other at once.
class Batch {
 public:
  Batch(std::span<const TokenIds> texts, TransformerShape shape, const TransformerSimd& simd)
      : texts_(texts), shape_(shape), simd_(simd) {
    for (const TokenIds text : texts) tokens_ += text.size();
    const std::size_t rows = tokens_ + row_multiple;
    memory_.states.reserve(rows * shape.width);
    memory_.mixed.reserve(rows * shape.width);
    memory_.sums.reserve(rows * std::max(3 * shape.width, shape.inner));
    memory_.operand.rows.reserve(rows * std::max(shape.width, shape.inner));
    memory_.operand.scales.resize(rows);
  }

  void embed(const TransformerWeights& weights, const Affine& norm, const Product& next) {
    for (std::size_t token = 0; const TokenIds text : texts_) {
      const std::vector<std::int32_t> positions = weights.positions_of(text);
      for (std::size_t i = 0; i < text.size(); ++i, ++token) {
        weights.read_word(text[i], state(token));
        simd_.add(state(token), &weights.position_embeddings().values[positions[i] * shape_.width]);
        normalise(token, norm, &next);
      }
    }
  }

  void attend(const Layer& layer) {
    multiply(*layer.attention_in);
    for (std::size_t first = 0; const TokenIds text : texts_) {
      const std::size_t width = shape_.width;
      for (std::size_t token = first; token < first + text.size(); ++token)
        finish(*layer.attention_in, token, 3 * width);
      float* const mixed = memory_.mixed.data();
      simd_.attend(memory_.sums.data() + 3 * first * width, text.size(), width, shape_.heads,
                   mixed);
      for (std::size_t token = 0; token < text.size(); ++token)
        layer.attention_out->take({mixed + token * width, width}, first + token, memory_.operand);
      first += text.size();
    }
    add_to_states(*layer.attention_out, layer.attention_norm, layer.expand.get());
  }

  void feed_forward(const Layer& layer, const Product* next) {
    multiply(*layer.expand);
    for (std::size_t token = 0; token < tokens_; ++token) {
      const std::span<float> row = finish(*layer.expand, token, shape_.inner);
      simd_.gelu(row);
      layer.contract->take(row, token, memory_.operand);
    }
    add_to_states(*layer.contract, layer.output_norm, next);
  }

  [[nodiscard]] Array<float> result(Pooling pooling) const {
    const std::size_t rows = pooling == Pooling::mean ? texts_.size() : tokens_;
    Array<float> out{{static_cast<std::int64_t>(rows), static_cast<std::int64_t>(shape_.width)},
                     std::vector<float>(rows * shape_.width)};
    if (pooling == Pooling::none) {
      std::copy_n(memory_.states.data(), out.values.size(), out.values.begin());
      return out;
    }
    for (std::size_t text = 0, token = 0; text < rows; ++text) {
      const auto mean = std::span(out.values).subspan(text * shape_.width, shape_.width);
      for (std::size_t i = 0; i < texts_[text].size(); ++i) simd_.add(mean, state(token++).data());
      for (float& value : mean) value /= static_cast<float>(texts_[text].size());
    }
    return out;
  }

 private:
  struct Memory {
    Buffer states, mixed, sums;
    Operand operand;
  };
  static Memory& this_threads_memory() {
    thread_local Memory memory;
    return memory;
  }

  [[nodiscard]] std::span<float> state(std::size_t token) const {
    return {memory_.states.data() + token * shape_.width, shape_.width};
  }

  void multiply(const Product& product) const {
    product.multiply(memory_.operand, tokens_, memory_.sums.data());
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): it works in place
  std::span<float> finish(const Product& product, std::size_t token, std::size_t outputs) const {
    const std::span row(memory_.sums.data() + token * outputs, outputs);
    product.finish(row, token, memory_.operand);
    return row;
  }

  void add_to_states(const Product& product, const Affine& norm, const Product* next) {
    multiply(product);
    for (std::size_t token = 0; token < tokens_; ++token) {
      simd_.add(state(token), finish(product, token, shape_.width).data());
      normalise(token, norm, next);
    }
  }

  void normalise(std::size_t token, const Affine& norm, const Product* next) {
    simd_.normalise(state(token), norm.weight.values.data(), norm.bias.data(), shape_.epsilon);
    if (next != nullptr) next->take(state(token), token, memory_.operand);
  }

  std::span<const TokenIds> texts_;
  TransformerShape shape_;
  const TransformerSimd& simd_;
  std::size_t tokens_ = 0;
  Memory& memory_ = this_threads_memory();
};

/// Attention multiplies in bf16 where the processor can, unless all is to be in full precision.
const Simd& simd_for(Precision precision, std::string_view instruction_set) {
  const std::vector<const Simd*> supported = supported_simd();
  if (instruction_set == "auto" && precision != Precision::fp32) instruction_set = "bf16";
  const auto found = std::ranges::find(supported, instruction_set, &Simd::name);
  return found == supported.end() ? *supported.front() : **found;
}

class CpuTransformer final : public Transformer {
 public:
  CpuTransformer(const TransformerWeights& weights, Precision precision,
                 std::string_view instruction_set, ThreadPool& pool)
      : weights_(weights),
        precision_(choose_precision(precision, instruction_set)),
        simd_(simd_for(precision_, instruction_set)),
        embedding_norm_(weights.embedding_norm()),
        layers_(weights.shape().layers) {
    pool.for_each_checked(static_cast<int>(layers_.size()), [&](int index) {
      LayerWeights own = weights.layer(index);
      layers_[index] = {prepare(own.attention_in),     prepare(own.attention_out),
                        prepare(own.expand),           prepare(own.contract),
                        std::move(own.attention_norm), std::move(own.output_norm)};
    });
  }

  [[nodiscard]] Array<float> run(std::span<const TokenIds> texts, Pooling pooling) const override {
    Batch batch(texts, weights_.shape(), simd_.transformer);
    batch.embed(weights_, embedding_norm_, *layers_.front().attention_in);
    const auto run_layers = [&](std::size_t first, std::size_t end) {
      for (std::size_t index = first; index < end; ++index) {
        batch.attend(layers_[index]);
        batch.feed_forward(layers_[index], index + 1 < layers_.size()
                                               ? layers_[index + 1].attention_in.get()
                                               : nullptr);
      }
    };
    const std::size_t read = layers_.size() - weights_.shape().layers_above;
    run_layers(0, read);
    if (pooling != Pooling::none_and_top) return batch.result(pooling);
    Array<float> states = batch.result(Pooling::none);
    run_layers(read, layers_.size());
    const std::vector<float> means = batch.result(Pooling::mean).values;
    states.values.insert(states.values.end(), means.begin(), means.end());
    states.shape[0] += std::ssize(texts);
    return states;
  }

  [[nodiscard]] Batching batching() const override {
    return {.fewest_tokens = 48, .most_tokens = 384};
  }
  [[nodiscard]] std::string describe() const override {
    const std::string_view set = simd_.name;
    return fmt::format("the CPU ({}, {})", name_of(precision_),
                       set == "bf16" ? "avx512-bf16" : set);
  }

 private:
  std::unique_ptr<Product> prepare(Affine& layer) const {
    if (precision_ == Precision::fp32) return std::make_unique<FloatProduct>(std::move(layer));
    return make_narrow_product(std::move(layer), precision_, simd_.transformer);
  }

  const TransformerWeights& weights_;
  Precision precision_;
  const Simd& simd_;
  Affine embedding_norm_;
  std::vector<Layer> layers_;
};

}  // namespace
}  // namespace kan::cpu

namespace kan {

Precision usual_cpu_precision() { return cpu::choose_precision(Precision::automatic, "auto"); }

std::unique_ptr<Transformer> make_cpu_transformer(const TransformerWeights& weights,
                                                  Precision precision,
                                                  std::string_view instruction_set,
                                                  ThreadPool& pool) {
  return std::make_unique<cpu::CpuTransformer>(weights, precision, instruction_set, pool);
}

}  // namespace kan
