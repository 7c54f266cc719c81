#include "encoder/sentence_encoder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "encoder/likely_tokens.hpp"

namespace kan {
namespace {

/// Longest first, so that threads end together and a GPU's texts are of like length.
std::vector<std::vector<std::size_t>> plan_batches(std::span<const TokenIds> texts,
                                                   Batching batching, std::size_t threads) {
  std::vector<std::size_t> order(texts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](auto text) { return texts[text].size(); });
  std::size_t left = 0;
  for (const TokenIds text : texts) left += text.size();
  std::vector<std::vector<std::size_t>> batches;
  for (std::size_t room = 0; const std::size_t text : order) {
    const std::size_t length = texts[text].size();
    if (batches.empty() || length > room) {
      room = std::clamp(left / threads, batching.fewest_tokens, batching.most_tokens);
      batches.emplace_back();
    }
    batches.back().push_back(text);
    room -= std::min(room, length);
    left -= length;
  }
  return batches;
}

/// Where slices of the texts start, and the last one ends. Each is likely to make a small batch.
std::vector<std::size_t> plan_slices(std::span<const std::string> texts, Batching batching) {
  std::vector<std::size_t> bounds{0};
  for (std::size_t text = 0, tokens = 0; text < texts.size(); ++text) {
    tokens += likely_tokens(texts[text]);
    if (tokens < batching.fewest_tokens && text + 1 < texts.size()) continue;
    bounds.push_back(text + 1);
    tokens = 0;
  }
  return bounds;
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
      "{} of {}, on {} with {}", count_of(pretrained_->weights().shape().layers, "layer"),
      printable(pretrained_->place()), transformer_->describe(), count_of(pool_.size(), "thread"));
}

std::size_t SentenceEncoder::tokens_at_once() const {
  return tokens_in_a_batch() * (transformer_->batching().frees_the_host ? 1 : pool_.size());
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

Array<float> SentenceEncoder::encode(std::span<const std::string> texts,
                                     const TokensOf& tokens_of) const {
  std::vector<std::vector<std::int32_t>> tokens(texts.size());
  std::vector<TokenIds> views(texts.size());
  const auto tokenise = [&](std::size_t first, std::size_t end) {
    for (std::size_t text = first; text < end; ++text) views[text] = tokens[text] = tokens_of(text);
    return std::span(views).subspan(first, end - first);
  };
  const Batching batching = transformer_->batching();
  if (!batching.frees_the_host) return encode(tokenise(0, texts.size()));

  const std::size_t width = pretrained_->width();
  Array<float> vectors{{std::ssize(texts), pretrained_->width()},
                       std::vector<float>(texts.size() * width)};
  const std::vector<std::size_t> bounds = plan_slices(texts, batching);
  pool_.for_each_checked(static_cast<int>(bounds.size()) - 1, [&](int slice) {
    const std::span<const TokenIds> own = tokenise(bounds[slice], bounds[slice + 1]);
    const auto place = [&](std::size_t text, std::span<const float> mean) {
      scale_to_unit(mean, std::span(vectors.values).subspan((bounds[slice] + text) * width, width));
    };
    for (const auto& batch : plan_batches(own, batching, 1))
      run_batch(own, batch, Pooling::mean, place);
  });
  return vectors;
}

Array<float> SentenceEncoder::encode(std::span<const std::string> texts) const {
  return encode(texts, [&](std::size_t text) { return pretrained_->tokenise(texts[text]).tokens; });
}

void SentenceEncoder::for_each_text(std::span<const TokenIds> texts, Pooling pooling,
                                    const Visit& visit) const {
  const auto batches = plan_batches(texts, transformer_->batching(), pool_.size());
  pool_.for_each_checked(static_cast<int>(batches.size()),
                         [&](int batch) { run_batch(texts, batches[batch], pooling, visit); });
}

void SentenceEncoder::run_batch(std::span<const TokenIds> texts, std::span<const std::size_t> batch,
                                Pooling pooling, const Visit& visit) const {
  std::vector<TokenIds> chosen;
  for (const std::size_t text : batch) chosen.push_back(texts[text]);
  const Array<float> states = transformer_->run(chosen, pooling);
  const std::size_t width = pretrained_->width();
  std::span<const float> rest = states.values;
  std::span<const float> tops = rest.last(chosen.size() * width);
  for (const std::size_t text : batch) {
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
}

}  // namespace kan
