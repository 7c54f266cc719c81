#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/state.hpp"

/// A frozen transformer of BERT's kind: a norm after each residual, and GELU.
namespace kan {

using TokenIds = std::span<const std::int32_t>;

struct TransformerShape {
  std::size_t width = 0;
  std::size_t heads = 0;
  std::size_t inner = 0;   ///< the width between a layer's last two products
  std::size_t layers = 0;  ///< those in use
  float epsilon = 0;
  std::int64_t vocabulary = 0;
  std::size_t layers_above =
      0;  ///< those of `layers` that come after the one whose states are read
};

/// A linear layer, with `weight` as [outputs, inputs], or a norm's gain and bias.
struct Affine {
  Array<float> weight;
  std::vector<float> bias;
};

struct LayerWeights {
  Affine attention_in;  ///< queries, keys and values, end to end
  Affine attention_out;
  Affine attention_norm;
  Affine expand;
  Affine contract;
  Affine output_norm;
};

/// Gives the weights a layer at a time, so that they are never all in memory as floats. Any number
/// of threads may call it.
class TransformerWeights {
 public:
  virtual ~TransformerWeights() = default;

  [[nodiscard]] virtual TransformerShape shape() const = 0;
  [[nodiscard]] virtual Affine embedding_norm() const = 0;
  [[nodiscard]] virtual LayerWeights layer(std::size_t index) const = 0;
  [[nodiscard]] virtual Array<float> word_embeddings() const = 0;
  /// One row of those.
  virtual void read_word(std::int32_t id, std::span<float> out) const = 0;
  /// With the first token type's embedding added.
  [[nodiscard]] virtual const Array<float>& position_embeddings() const = 0;
  /// Each token's row of those. Throws InputError for an id that has no embedding.
  [[nodiscard]] virtual std::vector<std::int32_t> positions_of(TokenIds text) const = 0;
};

enum class Pooling : std::uint8_t {
  mean,  ///< [texts, width]
  none,  ///< [tokens, width], with the texts end to end
  /// [tokens + texts, width]: the same, and then each text's mean at the top of the layers above.
  none_and_top,
};

/// What makes a good batch.
struct Batching {
  std::size_t fewest_tokens, most_tokens;
  bool frees_the_host = false;  ///< whether other threads have the cores while a batch runs
};

/// Any number of threads may run batches at once.
class Transformer {
 public:
  virtual ~Transformer() = default;

  /// The states of the layer that is read. A text's do not depend on the others in the batch.
  [[nodiscard]] virtual Array<float> run(std::span<const TokenIds> batch,
                                         Pooling pooling) const = 0;

  [[nodiscard]] virtual Batching batching() const = 0;
  [[nodiscard]] virtual std::string describe() const = 0;
};

enum class Precision : std::uint8_t { automatic, int8, bf16, fp32 };

constexpr std::array precision_names{"auto", "int8", "bf16", "fp32"};
inline std::string name_of(Precision precision) {
  return precision_names.at(static_cast<std::size_t>(precision));
}

class ThreadPool;

using MakeTransformer = std::function<std::unique_ptr<Transformer>(
    const TransformerWeights& weights, ThreadPool& pool)>;

/// Where a transformer runs.
struct EncoderBackend {
  MakeTransformer make;
  int threads = 1;
  Precision precision = Precision::automatic;  ///< what `make` will use, where that is known
};

/// What `automatic` means for our CPU kernels in this build.
Precision usual_cpu_precision();

/// `pool` prepares the layers, and `weights` must outlive the result. `instruction_set` is one of
/// instruction_sets(), or "auto". Throws InputError for a precision that is not to be had.
std::unique_ptr<Transformer> make_cpu_transformer(const TransformerWeights& weights,
                                                  Precision precision,
                                                  std::string_view instruction_set,
                                                  ThreadPool& pool);

}  // namespace kan
