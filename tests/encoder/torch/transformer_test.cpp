#include "encoder/torch/transformer.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <barrier>
#include <thread>

#include "support/random_transformer.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

TEST(TorchTransformer, MatchesTheFormulasAndOurKernelsMeans) {
  ThreadPool pool(1);
  const test::RandomTransformer weights;
  const auto make = [&](Precision precision) {
    return torch_backend({}, precision).make(weights, pool);
  };
  EXPECT_LT(weights.error_of(*make(Precision::fp32)), 1e-5);
  EXPECT_LT(weights.error_of(*make(Precision::bf16)), 0.03);
  EXPECT_THAT([&] { make(Precision::int8); }, test::refuses("run.precision"));

  const auto ours = make_cpu_transformer(weights, Precision::fp32, "auto", pool);
  EXPECT_THAT(make(Precision::fp32)->run(weights.texts(), Pooling::mean).values,
              testing::Pointwise(testing::FloatNear(1e-4),
                                 ours->run(weights.texts(), Pooling::mean).values));
}

/// The GPU's own source, with a thread for each lane of one warp.
void add_norm_on_host(const AddNorm& call) {
  std::array<float, AddNorm::lanes> shares{};
  std::barrier warp(AddNorm::lanes);
  std::vector<std::jthread> lanes;
  lanes.reserve(AddNorm::lanes);
  for (std::size_t lane = 0; lane < AddNorm::lanes; ++lane) {
    lanes.emplace_back([&, lane] {
      const auto total = [&](float value) {
        shares.at(lane) = value;
        warp.arrive_and_wait();
        const float sum = std::reduce(shares.begin(), shares.end());
        warp.arrive_and_wait();
        return sum;
      };
      for (std::size_t row = 0; row < call.rows; ++row) call(row, lane, total);
    });
  }
}

/// What FlashAttention promises for rows that lie end to end.
at::Tensor attend_text_by_text(const at::Tensor& queries, const at::Tensor& keys,
                               const at::Tensor& values, const PackedTexts& texts) {
  const auto bounds = texts.bounds.accessor<std::int32_t, 1>();
  std::vector<at::Tensor> mixed;
  for (std::int64_t text = 0; text + 1 < bounds.size(0); ++text) {
    EXPECT_LE(bounds[text + 1] - bounds[text], texts.longest);
    const auto own = [&](const at::Tensor& rows) {
      return rows.slice(0, bounds[text], bounds[text + 1]).transpose(0, 1);
    };
    mixed.push_back(
        at::scaled_dot_product_attention(own(queries), own(keys), own(values)).transpose(0, 1));
  }
  return at::cat(mixed);
}

TEST(AddNorm, MatchesLibTorchAtEveryWidthAndKeepsNan) {
  Random random(Key().with("norm"));
  const auto draw = [&](std::int64_t rows, std::int64_t width) {
    std::vector<float> values(rows * width);
    for (float& value : values) value = static_cast<float>(3 + random.normal());
    return tensor_of(values).view({rows, width}).to(at::kBFloat16);
  };
  const auto packs = [](const at::Tensor& values) {
    return static_cast<AddNorm::Pack*>(values.data_ptr());
  };
  for (const std::size_t width : {8, 248, 256, 264, 384, 768, 1024}) {
    const auto columns = static_cast<std::int64_t>(width);
    const at::Tensor sums = draw(3, columns);
    const at::Tensor residual = draw(3, columns);
    const at::Tensor norm = draw(2, columns);
    sums[2][5] = NAN;
    const at::Tensor expected =
        at::layer_norm(sums.to(at::kDouble).add(residual), {columns}, norm[0].to(at::kDouble),
                       norm[1].to(at::kDouble), 1e-5);
    add_norm_on_host(
        {3, width, packs(sums), packs(residual), packs(norm[0]), packs(norm[1]), 1e-5F});
    EXPECT_TRUE(sums.to(at::kDouble).allclose(expected, 0x1p-8, 1e-5, /*equal_nan=*/true)) << width;
  }
  EXPECT_FALSE(AddNorm::fits(1032));
}

TEST(TorchTransformer, TheFusedFormMatchesTheFormulasAndAFaultyOneIsNotUsed) {
  ThreadPool pool(1);
  const test::RandomTransformer weights;
  const auto form_used = [&](const Fusion& fusion) {
    const auto made = torch_backend({.fusion = fusion}, Precision::bf16).make(weights, pool);
    EXPECT_LT(weights.error_of(*made), 0.03);
    return made->describe();
  };
  EXPECT_EQ(form_used({attend_text_by_text, add_norm_on_host}), "the CPU (bf16, fused)");

  const auto across_texts = [](const auto& queries, const auto& keys, const auto& values,
                               PackedTexts texts) {
    texts.bounds = texts.bounds.slice(0, 0, std::nullopt, texts.texts);
    texts.longest = queries.size(0);
    return attend_text_by_text(queries, keys, values, texts);
  };
  const auto absent = [](const auto&... /*inputs*/) -> at::Tensor { TORCH_CHECK(false, "absent"); };
  const auto unlaunchable = [](const AddNorm& /*call*/) { throw std::runtime_error("no image"); };
  const auto short_of_a_row = [](AddNorm call) {
    --call.rows;
    add_norm_on_host(call);
  };
  for (const Fusion& faulty : {Fusion{across_texts, add_norm_on_host},
                               {absent, add_norm_on_host},
                               {attend_text_by_text, unlaunchable},
                               {attend_text_by_text, short_of_a_row}})
    EXPECT_EQ(form_used(faulty), "the CPU (bf16, LibTorch)");
}

}  // namespace
}  // namespace kan
