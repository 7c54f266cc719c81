#include "kernels/quantised_matrix.hpp"

#include "kernels/transformer.hpp"
#include "support/gru_problem.hpp"

namespace kan {
namespace {

TEST(QuantisedMatrix, AddsEachRowsProductWhateverItsScaleAndItsNeighbours) {
  if (usual_cpu_precision() != Precision::int8) GTEST_SKIP() << "needs oneDNN";
  Random random(Key(5));
  const auto draw = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random.normal());
    return values;
  };
  for (int trial = 0; trial < 8; ++trial) {
    const std::size_t inputs = 16 + random.below(80);
    const std::size_t outputs = 16 + random.below(80);
    const std::size_t count = 1 + random.below(3 * QuantisedMatrix::rows_at_once);
    const std::vector<float> weight = draw(outputs * inputs);
    std::vector<float> rows = draw(count * inputs);
    std::vector<float> before = draw(count * outputs);
    // Gradients differ by many orders from one token to the next.
    const auto scale_of = [](std::size_t row) {
      return std::pow(0.01F, static_cast<float>(row % 7));
    };
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] *= scale_of(i / inputs);
    for (std::size_t i = 0; i < before.size(); ++i) before[i] *= scale_of(i / outputs);

    const QuantisedMatrix matrix(
        {{static_cast<std::int64_t>(outputs), static_cast<std::int64_t>(inputs)}, weight});
    std::vector<float> sums = before;
    matrix.add_product(rows, sums);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const auto own = std::span(weight).subspan(i % outputs * inputs, inputs);
      const double exact = std::inner_product(own.begin(), own.end(), &rows[i / outputs * inputs],
                                              double{before[i]});
      ASSERT_NEAR(sums[i], exact, 0.15 * std::sqrt(inputs) * scale_of(i / outputs));
    }
    const std::span last = std::span(before).last(outputs);
    matrix.add_product(std::span(rows).last(inputs), last);
    EXPECT_TRUE(std::ranges::equal(last, std::span(sums).last(outputs)));
  }
}

}  // namespace
}  // namespace kan
