// Compiles the kernels once for each instruction set, and lists those that this machine runs.
#include "kernels/cpu/simd.hpp"

// One target for each vector width, and one for bfloat16; the others add nothing that we use.
#define HWY_DISABLED_TARGETS                                                              \
  (~(HWY_AVX3_ZEN4 | HWY_AVX3 | HWY_AVX2 | HWY_SSE2 | HWY_NEON_WITHOUT_AES | HWY_EMU128 | \
     HWY_SCALAR))

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd.cpp"
#include <hwy/foreach_target.h>
// The rest is read again for each target.
#include "kernels/cpu/attention-inl.hpp"
#include "kernels/cpu/backward-inl.hpp"
#include "kernels/cpu/bytes-inl.hpp"
#include "kernels/cpu/forward-inl.hpp"

namespace kan::cpu::HWY_NAMESPACE {

namespace {

constexpr const char* name() {
  if (values_per_word == 2) return "bf16";
  if (!HWY_ARCH_X86 || lanes <= 4) return "baseline";
  return lanes == 16 ? "avx512" : "avx2";
}

}  // namespace

constexpr Simd simd{
    .name = name(),
    .lanes = lanes,
    .convert_columns = convert_columns,
    .look_up = look_up,
    .project = project,
    .affine = affine,
    .advance = advance,
    .retreat = retreat,
    .sum_gradients = sum_gradients,
    .transformer = {lanes, least_safe_step, quantise_weights, quantise, multiply_bytes, dequantise,
                    round_to_bf16, add, gelu, normalise, attend}};

}  // namespace kan::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace kan::cpu {

std::vector<const Simd*> supported_simd() {
  std::vector<const Simd*> supported;
#if HWY_TARGETS & HWY_AVX3 & ~HWY_STATIC_TARGET
  if ((hwy::SupportedTargets() & HWY_AVX3) != 0) supported.push_back(&N_AVX3::simd);
#endif
#if HWY_TARGETS & HWY_AVX2 & ~HWY_STATIC_TARGET
  if ((hwy::SupportedTargets() & HWY_AVX2) != 0) supported.push_back(&N_AVX2::simd);
#endif
  supported.push_back(&HWY_STATIC_DISPATCH(simd));
#if HWY_TARGETS & HWY_AVX3_ZEN4 & ~HWY_STATIC_TARGET
  if ((hwy::SupportedTargets() & HWY_AVX3_ZEN4) != 0) supported.push_back(&N_AVX3_ZEN4::simd);
#endif

  return supported;
}

}  // namespace kan::cpu
#endif
