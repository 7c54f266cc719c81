// A transformer's steps on one token's row. Highway includes this once per instruction set.
#if defined(KAN_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KAN_ROWS_INL
#undef KAN_ROWS_INL
#else
#define KAN_ROWS_INL
#endif

#include <cmath>

#include "kernels/cpu/operands-inl.hpp"
#include "kernels/cpu/transformer_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace kan::cpu::HWY_NAMESPACE {

constexpr hn::RebindToSigned<Floats> integers;

/// A row's vector that is whole, or the part of one at its end. Lanes past the end load as zero.
template <bool Whole>
struct Chunk {
  std::size_t first;
  std::size_t count;

  HWY_INLINE Vector of(const float* row) const {
    return Whole ? load(row + first) : hn::LoadN(floats, row + first, count);
  }
  template <typename Values, typename Lane>
  HWY_INLINE void put(Values values, Lane* row) const {
    const hn::DFromV<Values> tag;
    Whole ? hn::StoreU(values, tag, row + first) : hn::StoreN(values, tag, row + first, count);
  }
  [[nodiscard]] HWY_INLINE Vector clip(Vector values) const {
    return Whole ? values : hn::IfThenElseZero(hn::FirstN(floats, count), values);
  }
};

template <typename Visit>
HWY_INLINE void for_each_chunk(std::size_t size, const Visit& visit) {
  std::size_t first = 0;
#pragma GCC unroll 4
  for (; first + lanes <= size; first += lanes) visit(Chunk<true>{first, lanes});
  if (first < size) visit(Chunk<false>{first, size - first});
}

/// The coefficients start at the highest power.
template <typename... Lower>
HWY_INLINE Vector polynomial(Vector x, float highest, Lower... lower) {
  Vector sum = splat(highest);
  ((sum = hn::MulAdd(sum, x, splat(lower))), ...);
  return sum;
}

/// Two to the power of x, for x from -126 to 0, to seven digits.
HWY_INLINE Vector power_of_two(Vector x) {
  // Adding this leaves the nearest whole number in the lowest bits.
  const Vector rounder = splat(0x1.8p23F);
  const Vector shifted = hn::Add(x, rounder);
  const Vector fraction = hn::Sub(x, hn::Sub(shifted, rounder));
  // NOLINTBEGIN(modernize-use-std-numbers): these are fitted, and one is only near ln 2
  const Vector near_one = polynomial(fraction, 0.001326698F, 0.009675469F, 0.05550743F, 0.2402212F,
                                     0.6931469F, 1.0000001F);
  // NOLINTEND(modernize-use-std-numbers)
  return hn::BitCast(floats, hn::Add(hn::BitCast(integers, near_one),
                                     hn::ShiftLeft<23>(hn::BitCast(integers, shifted))));
}

/// x Phi(x) = max(x, 0) - |x| Phi(-|x|), with a minimax fit of log2 Phi. It errs by under 1e-6.
inline void gelu(std::span<float> row) {
  for_each_chunk(row.size(), [&](auto chunk) HWY_ATTR {
    const Vector x = chunk.of(row.data());
    const Vector size = hn::Min(hn::Abs(x), splat(6));
    const Vector tail = power_of_two(polynomial(size, -0.0004733101F, 0.007084549F, -0.05182733F,
                                                -0.4599926F, -1.150788F, -1.0000377F));
    chunk.put(hn::NegMulAdd(size, tail, hn::Max(x, hn::Zero(floats))), row.data());
  });
}

inline void add(std::span<float> row, const float* other) {
  for_each_chunk(row.size(), [&](auto chunk) HWY_ATTR {
    chunk.put(hn::Add(chunk.of(row.data()), chunk.of(other)), row.data());
  });
}

inline void normalise(std::span<float> row, const float* gain, const float* bias, float epsilon) {
  const auto count = static_cast<float>(row.size());
  Vector sum = hn::Zero(floats);
  for_each_chunk(row.size(),
                 [&](auto chunk) HWY_ATTR { sum = hn::Add(sum, chunk.of(row.data())); });
  const Vector mean = splat(hn::ReduceSum(floats, sum) / count);
  Vector squares = hn::Zero(floats);
  for_each_chunk(row.size(), [&](auto chunk) HWY_ATTR {
    const Vector centred = chunk.clip(hn::Sub(chunk.of(row.data()), mean));
    squares = hn::MulAdd(centred, centred, squares);
  });
  const Vector scale = splat(1 / std::sqrt(hn::ReduceSum(floats, squares) / count + epsilon));
  for_each_chunk(row.size(), [&](auto chunk) HWY_ATTR {
    const Vector standard = hn::Mul(hn::Sub(chunk.of(row.data()), mean), scale);
    chunk.put(hn::MulAdd(standard, chunk.of(gain), chunk.of(bias)), row.data());
  });
}

/// The least and the greatest of the values and zero.
HWY_INLINE std::pair<float, float> range_of(std::span<const float> row) {
  Vector least = hn::Zero(floats);
  Vector most = least;
  for_each_chunk(row.size(), [&](auto chunk) HWY_ATTR {
    least = hn::Min(least, chunk.of(row.data()));
    most = hn::Max(most, chunk.of(row.data()));
  });
  return {hn::ReduceMin(floats, least), hn::ReduceMax(floats, most)};
}

inline WeightScale quantise_weights(std::span<const float> row, float least_step,
                                    std::int8_t* out) {
  const auto [least, most] = range_of(row);
  const float step = std::max(std::max({-least, most, 1e-20F}) / 127, least_step);
  auto sum = hn::Zero(integers);
  for_each_chunk(row.size(), [&](auto chunk) HWY_ATTR {
    const auto levels = hn::NearestInt(hn::Mul(chunk.of(row.data()), splat(1 / step)));
    sum = hn::Add(sum, levels);
    chunk.put(hn::DemoteTo(hn::Rebind<std::int8_t, Floats>(), levels), out);
  });
  return {step, step * static_cast<float>(hn::ReduceSum(integers, sum))};
}

inline TokenScale quantise(std::span<const float> row, std::uint8_t* out) {
  const auto [lowest, most] = range_of(row);
  const float step = std::max(most - lowest, 1e-20F) / 255;
  // Zero gets a level of its own, since most of GELU's values are near it.
  const float zero = std::nearbyint(-lowest / step);
  const Vector scale = splat(1 / step);
  const Vector offset = splat(zero + 0.5F);
  for_each_chunk(row.size(), [&](auto chunk) HWY_ATTR {
    const auto levels = hn::ConvertTo(integers, hn::MulAdd(chunk.of(row.data()), scale, offset));
    chunk.put(hn::DemoteTo(hn::Rebind<std::uint8_t, Floats>(), levels), out);
  });
  return {step, -zero * step};
}

inline void dequantise(std::span<float> row, TokenScale token, const float* steps,
                       const float* totals, const float* bias) {
  for_each_chunk(row.size(), [&](auto chunk) HWY_ATTR {
    // The sums have left the second-level cache, and the next row follows this one.
    __builtin_prefetch(row.data() + chunk.first + 1024, 0, 2);
    const Vector sums = hn::ConvertTo(floats, hn::BitCast(integers, chunk.of(row.data())));
    const Vector rest = hn::MulAdd(splat(token.least), chunk.of(totals), chunk.of(bias));
    chunk.put(hn::MulAdd(sums, hn::Mul(splat(token.step), chunk.of(steps)), rest), row.data());
  });
}

inline void round_to_bf16(std::span<const float> row, std::uint16_t* out) {
  for_each_chunk(row.size(), [&](auto chunk) HWY_ATTR {
    const auto narrow = hn::DemoteTo(hn::Rebind<hwy::bfloat16_t, Floats>(), chunk.of(row.data()));
    chunk.put(hn::BitCast(hn::Rebind<std::uint16_t, Floats>(), narrow), out);
  });
}

}  // namespace kan::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
