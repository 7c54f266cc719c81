#pragma once

#include <functional>

#include "encoder/pretrained.hpp"
#include "kernels/thread_pool.hpp"

namespace kan {

/// Gives a text its vector: the mean of one layer's states, scaled to length 1. Any number of
/// threads may call it, if its transformer is reentrant.
class SentenceEncoder {
 public:
  SentenceEncoder(std::shared_ptr<const Pretrained> pretrained, const EncoderBackend& backend);

  [[nodiscard]] const Pretrained& pretrained() const { return *pretrained_; }
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] int threads() const { return pool_.size(); }
  /// Enough to keep all its threads busy.
  [[nodiscard]] std::size_t tokens_at_once() const;

  /// [texts, width]
  [[nodiscard]] Array<float> encode(std::span<const TokenIds> texts) const;
  [[nodiscard]] Array<float> encode(std::span<const std::string> texts) const;

  /// Calls `visit(text, its rows)` for each text, on any thread. The rows are those that `pooling`
  /// gives a batch of that text alone.
  void for_each_text(std::span<const TokenIds> texts, Pooling pooling,
                     const std::function<void(std::size_t, std::span<const float>)>& visit) const;

 private:
  std::shared_ptr<const Pretrained> pretrained_;
  mutable ThreadPool pool_;
  std::unique_ptr<Transformer> transformer_;
};

/// Writes `mean` at length 1, and returns the length that it had. Throws InputError unless finite.
double scale_to_unit(std::span<const float> mean, std::span<float> out);

}  // namespace kan
