#include "encoder/sentence_encoder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"

namespace kan {
namespace {

/// Longest first, so that threads end together and a GPU's texts are of like length.
std::vector<std::vector<std::size_t>> plan_batches(std::span<const TokenIds> texts,
                                                   std::size_t most_tokens, std::size_t threads) {
  std::vector<std::size_t> order(texts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](auto text) { return texts[text].size(); });
  std::size_t left = 0;
  for (const TokenIds text : texts) left += text.size();
  std::vector<std::vector<std::size_t>> batches;
  for (std::size_t room = 0; const std::size_t text : order) {
    const std::size_t length = texts[text].size();
    if (batches.empty() || length > room) {
      constexpr std::size_t fewest_tokens = 48;
      room = std::min(most_tokens, std::max(fewest_tokens, left / threads));
      batches.emplace_back();
    }
    batches.back().push_back(text);
    room -= std::min(room, length);
    left -= length;
  }
  return batches;
}

}  // namespace

double scale_to_unit(std::span<const float> mean, std::span<float> out) {
  double squares = 0;
  for (const double value : mean) squares += value * value;
  if (!std::isnormal(squares))
    throw InputError("the encoder's vectors are zero or not finite; get its weights again");
  const double length = std::sqrt(squares);
  for (std::size_t i = 0; i < mean.size(); ++i) out[i] = static_cast<float>(mean[i] / length);
  return length;
}

SentenceEncoder::SentenceEncoder(std::shared_ptr<const Pretrained> pretrained,
                                 const EncoderBackend& backend)
    : pretrained_(std::move(pretrained)),
      pool_(backend.threads),
      transformer_(backend.make(pretrained_->weights(), pool_)) {}

std::string SentenceEncoder::describe() const {
  return fmt::format(
      "{} of {}, on {}{}", count_of(pretrained_->weights().shape().layers, "layer"),
      printable(pretrained_->place()), transformer_->describe(),
      transformer_->is_reentrant() ? " with " + count_of(pool_.size(), "thread") : "");
}

std::size_t SentenceEncoder::tokens_at_once() const {
  return transformer_->batch_tokens() * (transformer_->is_reentrant() ? pool_.size() : 1);
}

Array<float> SentenceEncoder::encode(std::span<const TokenIds> texts) const {
  const std::size_t width = pretrained_->width();
  Array<float> vectors{{std::ssize(texts), pretrained_->width()},
                       std::vector<float>(texts.size() * width)};
  for_each_text(texts, Pooling::mean, [&](std::size_t text, std::span<const float> mean) {
    scale_to_unit(mean, std::span(vectors.values).subspan(text * width, width));
  });
  return vectors;
}

Array<float> SentenceEncoder::encode(std::span<const std::string> texts) const {
  std::vector<std::vector<std::int32_t>> tokens;
  for (const std::string& text : texts) tokens.push_back(pretrained_->tokenise(text).tokens);
  return encode(std::vector<TokenIds>(tokens.begin(), tokens.end()));
}

void SentenceEncoder::for_each_text(
    std::span<const TokenIds> texts, Pooling pooling,
    const std::function<void(std::size_t, std::span<const float>)>& visit) const {
  const bool shared = transformer_->is_reentrant();
  const auto batches = plan_batches(texts, transformer_->batch_tokens(), shared ? pool_.size() : 1);
  const auto run = [&](int batch) {
    std::vector<TokenIds> chosen;
    for (const std::size_t text : batches[batch]) chosen.push_back(texts[text]);
    const Array<float> states = transformer_->run(chosen, pooling);
    const std::size_t width = pretrained_->width();
    std::span<const float> rest = states.values;
    std::span<const float> tops = rest.last(chosen.size() * width);
    for (const std::size_t text : batches[batch]) {
      const std::span<const float> own =
          rest.first(width * (pooling == Pooling::mean ? 1 : texts[text].size()));
      rest = rest.subspan(own.size());
      if (pooling != Pooling::none_and_top) {
        visit(text, own);
        continue;
      }
      std::vector<float> both(own.begin(), own.end());
      std::ranges::copy(tops.first(width), std::back_inserter(both));
      tops = tops.subspan(width);
      visit(text, both);
    }
  };
  if (shared) {
    pool_.for_each_checked(static_cast<int>(batches.size()), run);
  } else {
    for (int batch = 0; batch < std::ssize(batches); ++batch) run(batch);
  }
}

}  // namespace kan
