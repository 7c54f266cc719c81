// Self-attention within one text. Highway includes this once per instruction set.
//
// Queries lie along the lanes, a panel at a time. So softmax adds whole vectors, keys and values
// are read in the order that they are stored, and no key is padding.
#if defined(KAN_ATTENTION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KAN_ATTENTION_INL
#undef KAN_ATTENTION_INL
#else
#define KAN_ATTENTION_INL
#endif

#include <numbers>

#include "kernels/cpu/buffer.hpp"
#include "kernels/cpu/rows-inl.hpp"
#include "kernels/cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kan::cpu::HWY_NAMESPACE {

/// One head's attention for one text.
class Attention {
 public:
  Attention(std::size_t tokens, std::size_t width, std::size_t heads)
      : tokens_(tokens),
        width_(width),
        depth_(width / heads),
        value_stride_((depth_ + lanes - 1) / lanes * lanes),
        key_rows_(tokens) {
    thread_local Buffer scratch;
    values_ = scratch.reserve(tokens * value_stride_ + (depth_ + tokens) * panel_width);
    queries_ = values_ + tokens * value_stride_;
    scores_ = queries_ + depth_ * panel_width;
  }

  /// Both start at the head's first column.
  void run(const float* projected, float* out) {
    for (std::size_t token = 0; token < tokens_; ++token) {
      key_rows_[token] = projected + (3 * token + 1) * width_;
      std::copy_n(key_rows_[token] + width_, depth_, values_ + token * value_stride_);
    }
    const float* const* keys = row_operand(key_rows_, depth_);
    convert_columns(values_, value_stride_, tokens_);
    for (std::size_t first = 0; first < tokens_; first += panel_width) {
      const std::size_t count = std::min(panel_width, tokens_ - first);
      const std::size_t vectors = (count + lanes - 1) / lanes;
      take_queries(projected + 3 * first * width_, count);
      score(keys, vectors);
      for (std::size_t vector = 0; vector < vectors; ++vector) exponentiate(vector);
      mix_values(count, vectors, out + first * width_);
    }
  }

 private:
  void take_queries(const float* rows, std::size_t count) {
    const float scale = std::numbers::log2e_v<float> / std::sqrt(static_cast<float>(depth_));
    if (count < panel_width) std::fill_n(queries_, depth_ * panel_width, 0.0F);
    for (std::size_t query = 0; query < count; ++query) {
      for (std::size_t k = 0; k < depth_; ++k)
        queries_[k * panel_width + query] = scale * rows[3 * query * width_ + k];
    }
    convert_columns(queries_, panel_width, depth_);
  }

  void score(const float* const* keys, std::size_t vectors) {
    for_each_tile(tokens_, [&](std::size_t first, std::size_t height) HWY_ATTR {
      multiply_tile(keys + first, height, 1, queries_, depth_, vectors,
                    scores_ + first * panel_width);
    });
  }

  /// Leaves softmax's numerators in place of the scores, and its denominators' inverses.
  void exponentiate(std::size_t vector) {
    float* const column = scores_ + vector * lanes;
    Vector most = load(column);
    for (std::size_t key = 1; key < tokens_; ++key)
      most = hn::Max(most, load(column + key * panel_width));
    Vector total = hn::Zero(floats);
#pragma GCC unroll 4
    for (std::size_t key = 0; key < tokens_; ++key) {
      float* const place = column + key * panel_width;
      const Vector weight = power_of_two(hn::Max(hn::Sub(load(place), most), splat(-100)));
      total = hn::Add(total, weight);
      store(weight, place);
    }
    store(hn::Div(splat(1), total), &inverses_[vector * lanes]);
  }

  void mix_values(std::size_t count, std::size_t vectors, float* out) {
    convert_columns(scores_, panel_width, tokens_);
    for_each_tile(depth_, [&](std::size_t first, std::size_t height) HWY_ATTR {
      std::array<const float*, tile_rows> columns{};
      for (std::size_t k = 0; k < height; ++k) columns[k] = values_ + first + k;
      multiply_tile(columns.data(), height, value_stride_, scores_, tokens_, vectors,
                    queries_ + first * panel_width);
    });
    for (std::size_t query = 0; query < count; ++query) {
      for (std::size_t k = 0; k < depth_; ++k)
        out[query * width_ + k] = queries_[k * panel_width + query] * inverses_[query];
    }
  }

  std::size_t tokens_, width_, depth_, value_stride_;
  std::vector<const float*> key_rows_;
  float* values_;   ///< [tokens][value_stride]
  float* queries_;  ///< [depth][panel_width]; the mixed values take their place
  float* scores_;   ///< [tokens][panel_width]
  std::array<float, panel_width> inverses_{};
};

inline void attend(const float* projected, std::size_t tokens, std::size_t width, std::size_t heads,
                   float* out) {
  Attention attention(tokens, width, heads);
  for (std::size_t first = 0; first < width; first += width / heads)
    attention.run(projected + first, out + first);
}

}  // namespace kan::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
