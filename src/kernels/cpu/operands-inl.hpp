// The number format that the products read. Highway includes this once per instruction set.
//
// An operand is made of 32-bit words. A word is one float, except in the bf16 set, where it is two
// bfloat16 values that follow each other in the product's depth. Sums are floats in every set.
#if defined(KAN_OPERANDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KAN_OPERANDS_INL
#undef KAN_OPERANDS_INL
#else
#define KAN_OPERANDS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace kan::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;

constexpr Floats floats;
constexpr std::size_t lanes = hn::MaxLanes(floats);

HWY_INLINE Vector load(const float* from) { return hn::LoadU(floats, from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, floats, to); }
HWY_INLINE Vector splat(float value) { return hn::Set(floats, value); }

#if HWY_TARGET != HWY_AVX3_ZEN4

constexpr std::size_t values_per_word = 1;

HWY_INLINE Vector multiply_add(Vector left, Vector right, Vector sum) {
  return hn::MulAdd(left, right, sum);
}

/// Rewrites a matrix in place as an operand whose depth runs down its columns. `width` is a whole
/// number of vectors.
inline void convert_columns(float* /*matrix*/, std::size_t /*width*/, std::size_t /*depth*/) {}

/// The same, leaving the matrix as it is. The result lasts until this thread's next call.
inline const float* column_operand(const float* matrix, std::size_t /*width*/,
                                   std::size_t /*depth*/) {
  return matrix;
}

/// Rows as an operand whose depth runs along them. It lasts until this thread's next call.
inline const float* const* row_operand(std::span<const float* const> rows, std::size_t /*depth*/) {
  return rows.data();
}

#else

constexpr std::size_t values_per_word = 2;
constexpr hn::Repartition<hwy::bfloat16_t, Floats> halves;

HWY_INLINE Vector multiply_add(Vector left, Vector right, Vector sum) {
  Vector rest = hn::Zero(floats);  // used only where Highway emulates the instruction
  sum = hn::ReorderWidenMulAccumulate(floats, hn::BitCast(halves, left), hn::BitCast(halves, right),
                                      sum, rest);
  return hn::RearrangeToOddPlusEven(sum, rest);
}

inline void pair_rows(const float* from, std::size_t width, std::size_t depth, float* to) {
  const hn::RebindToUnsigned<Floats> words;
  const auto rounded = [&](const float* values) HWY_ATTR {
    const auto narrow = hn::DemoteTo(hn::Rebind<hwy::bfloat16_t, Floats>(), load(values));
    return hn::BitCast(words, hn::PromoteTo(floats, narrow));
  };
  for (std::size_t row = 0; row < depth; row += 2) {
    for (std::size_t column = 0; column < width; column += lanes) {
      const float* const upper = from + row * width + column;
      const auto second = row + 1 < depth ? rounded(upper + width) : hn::Zero(words);
      store(hn::BitCast(floats, hn::Or(hn::ShiftRight<16>(rounded(upper)), second)),
            to + row / 2 * width + column);
    }
  }
}

inline void convert_columns(float* matrix, std::size_t width, std::size_t depth) {
  pair_rows(matrix, width, depth, matrix);
}

inline const float* column_operand(const float* matrix, std::size_t width, std::size_t depth) {
  thread_local std::vector<float> words;
  words.resize(std::max(words.size(), (depth + 1) / 2 * width));
  pair_rows(matrix, width, depth, words.data());
  return words.data();
}

inline const float* const* row_operand(std::span<const float* const> rows, std::size_t depth) {
  thread_local std::vector<float> words;
  thread_local std::vector<const float*> starts;
  const std::size_t stride = (depth + 2 * lanes - 1) / (2 * lanes) * lanes;
  words.resize(std::max(words.size(), rows.size() * stride));
  starts.clear();
  for (const float* const row : rows) {
    float* const out = words.data() + starts.size() * stride;
    const auto values_from = [&](std::size_t k) HWY_ATTR {
      if (k + lanes <= depth) return load(row + k);
      return k < depth ? hn::LoadN(floats, row + k, depth - k) : hn::Zero(floats);
    };
    for (std::size_t k = 0; k < depth; k += 2 * lanes) {
      const auto pairs = hn::OrderedDemote2To(halves, values_from(k), values_from(k + lanes));
      store(hn::BitCast(floats, pairs), out + k / 2);
    }
    starts.push_back(out);
  }
  return starts.data();
}

#endif

}  // namespace kan::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
