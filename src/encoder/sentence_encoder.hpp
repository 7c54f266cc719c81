#pragma once

#include <functional>

#include "encoder/pretrained.hpp"
#include "kernels/thread_pool.hpp"

namespace kan {

/// Gives a text its vector: the mean of one layer's states, scaled to length 1. Any number of
/// threads may call it.
class SentenceEncoder {
 public:
  using TokensOf = std::function<std::vector<std::int32_t>(std::size_t text)>;
  using Visit = std::function<void(std::size_t text, std::span<const float> rows)>;

  SentenceEncoder(std::shared_ptr<const Pretrained> pretrained, const EncoderBackend& backend);

  [[nodiscard]] const Pretrained& pretrained() const { return *pretrained_; }
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] int threads() const { return pool_.size(); }
  /// Enough to keep the GPU, or all its threads, busy.
  [[nodiscard]] std::size_t tokens_at_once() const;
  [[nodiscard]] std::size_t tokens_in_a_batch() const {
    return transformer_->batching().most_tokens;
  }

  /// [texts, width]
  [[nodiscard]] Array<float> encode(std::span<const TokenIds> texts) const;
  /// The same from text. It calls `tokens_of(text)` once for each, on any thread, so that a GPU
  /// works on some texts while the next are tokenised.
  [[nodiscard]] Array<float> encode(std::span<const std::string> texts,
                                    const TokensOf& tokens_of) const;
  [[nodiscard]] Array<float> encode(std::span<const std::string> texts) const;

  /// Calls `visit(text, its rows)` for each text, on any thread. The rows are those that `pooling`
  /// gives a batch of that text alone.
  void for_each_text(std::span<const TokenIds> texts, Pooling pooling, const Visit& visit) const;

 private:
  void run_batch(std::span<const TokenIds> texts, std::span<const std::size_t> batch,
                 Pooling pooling, const Visit& visit) const;

  std::shared_ptr<const Pretrained> pretrained_;
  mutable ThreadPool pool_;
  std::unique_ptr<Transformer> transformer_;
};

/// Writes `mean` at length 1, and returns the length that it had. Throws InputError unless finite.
double scale_to_unit(std::span<const float> mean, std::span<float> out);

}  // namespace kan
