#include <bit>
#include <future>
#include <map>

#include "kernels/cpu/byte_matrix.hpp"
#include "kernels/cpu/simd.hpp"
#include "kernels/cpu_gru.hpp"
#include "support/random_transformer.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

using test::RandomTransformer;

class CpuTransformer : public testing::TestWithParam<Precision> {
 protected:
  void SetUp() override {
    try {
      transformer = make(weights);
    } catch (const InputError& lack) {
      GTEST_SKIP() << lack.what();
    }
  }

  std::unique_ptr<Transformer> make(const RandomTransformer& from) {
    return make_cpu_transformer(from, GetParam(), "auto", pool);
  }

  ThreadPool pool{2};
  RandomTransformer weights;
  std::unique_ptr<Transformer> transformer;
};

TEST_P(CpuTransformer, MatchesTheFormulasAtEvenAndOddSizes) {
  const double allowed =
      std::map<Precision, double>{
          {Precision::fp32, 1e-5}, {Precision::bf16, 0.01}, {Precision::int8, 0.04}}
          .at(GetParam());
  EXPECT_LT(weights.error_of(*transformer), allowed);
  for (const RandomTransformer& other : {RandomTransformer(21, 3, 35), RandomTransformer(64, 1, 8)})
    EXPECT_LT(other.error_of(*make(other)), allowed) << other.shape().width;
}

TEST_P(CpuTransformer, ATextsVectorIsTheSameBitsInAnyBatchAndOnAnyThread) {
  const std::vector<TokenIds> texts = weights.texts();
  const auto in_random_batch = [&](int seed) {
    std::vector<int> order = Random(Key(seed)).permutation(texts.size());
    order.resize(1 + seed);
    std::vector<TokenIds> batch;
    std::vector<float> alone;
    for (const int text : order) {
      batch.push_back(texts[text]);
      std::ranges::copy(transformer->run({&texts[text], 1}, Pooling::mean).values,
                        std::back_inserter(alone));
    }
    return transformer->run(batch, Pooling::mean).values == alone;
  };
  std::vector<std::future<bool>> threads(texts.size());
  for (int seed = 0; seed < std::ssize(texts); ++seed)
    threads[seed] = std::async(std::launch::async, in_random_batch, seed);
  for (auto& thread : threads) EXPECT_TRUE(thread.get());
}

INSTANTIATE_TEST_SUITE_P(In, CpuTransformer,
                         testing::Values(Precision::fp32, Precision::bf16, Precision::int8),
                         [](const auto& precision) { return name_of(precision.param); });

TEST(CpuTransformerSimd, EveryInstructionSetMatchesTheFormulas) {
  ThreadPool pool(1);
  const RandomTransformer weights(21, 3, 35);
  // oneDNN keeps the first limit that it is told, and the other tests want none.
  make_cpu_transformer(weights, Precision::automatic, "auto", pool);
  for (const std::string& set : instruction_sets()) {
    EXPECT_LT(weights.error_of(*make_cpu_transformer(weights, Precision::fp32, set, pool)),
              set == "bf16" ? 0.01 : 1e-5)
        << set;
  }
}

/// Some outputs have weights of one sign and size, and the first row is all 255: the worst case.
void expect_exact_products(const cpu::TransformerSimd& simd, Random& random) {
  const std::size_t inputs = 1 + random.below(100);
  const std::size_t outputs = 1 + random.below(150);
  const std::size_t count = 1 + random.below(9);
  std::vector<std::int8_t> weights(outputs * inputs);
  for (std::size_t output = 0; output < outputs; ++output) {
    const double mean = 5.0 * (random.below(3) - 1.0);
    std::vector<float> row(inputs);
    for (float& weight : row) weight = static_cast<float>(mean + random.normal());
    simd.quantise_weights(row, simd.least_safe_step(row), &weights[output * inputs]);
  }
  std::vector<std::uint8_t> rows((count + 3) * inputs + cpu::ByteMatrix::strip_depth, 255);
  for (std::uint8_t& value : std::span(rows).subspan(inputs)) value = random.below(256);
  std::vector<float> sums((count + 3) * outputs);
  cpu::ByteMatrix(weights, outputs, simd).multiply(rows.data(), count, sums.data());
  for (std::size_t i = 0; i < count * outputs; ++i) {
    const auto row = std::span(rows).subspan(i / outputs * inputs, inputs);
    ASSERT_EQ(std::bit_cast<std::int32_t>(sums[i]),
              std::inner_product(row.begin(), row.end(), &weights[i % outputs * inputs], 0))
        << count << " by " << inputs << " by " << outputs;
  }
}

TEST(ByteMatrix, NeverOverflowsOnAnyInstructionSet) {
  Random random(Key().with("bytes"));
  for (const cpu::Simd* simd : cpu::supported_simd()) {
    SCOPED_TRACE(simd->name);
    for (int trial = 0; trial < 40; ++trial) expect_exact_products(simd->transformer, random);
  }
}

}  // namespace
}  // namespace kan
