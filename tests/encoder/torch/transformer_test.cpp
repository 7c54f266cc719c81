#include "encoder/torch/transformer.hpp"

#include "support/random_transformer.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

TEST(TorchTransformer, MatchesTheFormulasAndOurKernelsMeans) {
  ThreadPool pool(1);
  const test::RandomTransformer weights;
  const auto make = [&](Precision precision) {
    return torch_backend(c10::kCPU, precision, "the CPU").make(weights, pool);
  };
  EXPECT_LT(weights.error_of(*make(Precision::fp32)), 1e-5);
  EXPECT_LT(weights.error_of(*make(Precision::bf16)), 0.03);
  EXPECT_THAT([&] { make(Precision::int8); }, test::refuses("run.precision"));

  const auto ours = make_cpu_transformer(weights, Precision::fp32, "auto", pool);
  EXPECT_THAT(make(Precision::fp32)->run(weights.texts(), Pooling::mean).values,
              testing::Pointwise(testing::FloatNear(1e-4),
                                 ours->run(weights.texts(), Pooling::mean).values));
}

}  // namespace
}  // namespace kan
