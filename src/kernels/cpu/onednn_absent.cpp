#include "kernels/cpu/products.hpp"

namespace kan::cpu {

Precision choose_precision(Precision wanted, std::string_view /*instruction_set*/) {
  if (wanted == Precision::automatic || wanted == Precision::fp32) return Precision::fp32;
  throw InputError("int8 and bf16 need a build with -DKAN_ONEDNN=ON; set run.precision to fp32");
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::unique_ptr<Product> make_narrow_product(Affine /*layer*/, Precision /*precision*/,
                                             const TransformerSimd& /*simd*/) {
  throw Error("this build has no oneDNN");
}

}  // namespace kan::cpu
