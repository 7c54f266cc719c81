#include "model/scores.hpp"

#include <array>
#include <cmath>

#include "base/random.hpp"
#include "base/text.hpp"
#include "experiment/statistics.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

constexpr std::array<std::int32_t, 1> any_token{0};

TEST(Scores, MacroF1CoversTheClassesThatOccur) {
  Documents documents;
  Array<float> logits{{5, 4}, {}};
  for (const auto& [label, answer] : {std::pair{0, 0}, {0, 0}, {0, 1}, {1, 1}, {1, 2}}) {
    documents.add(any_token, label);
    for (int column = 0; column < 4; ++column) logits.values.push_back(column == answer ? 1 : 0);
  }
  EXPECT_DOUBLE_EQ(accuracy(logits, documents), 0.6);
  EXPECT_DOUBLE_EQ(Confusion(logits, documents).macro_f1(), (0.8 + 0.5 + 0) / 3);
  EXPECT_DOUBLE_EQ(share_of_class(most_common_class(documents), documents), 0.6);
}

TEST(Scores, CalibrationFindsTheTrueTemperature) {
  for (const double truth : {0.4, 3.0, 50.0}) {
    Random random(Key(4));
    Documents documents;
    Array<float> logits{{20'000, 2}, {}};
    for (int i = 0; i < logits.shape[0]; ++i) {
      const double odds = 2 * random.normal();
      documents.add(any_token, random.uniform() < 1 / (1 + std::exp(-odds)) ? 1 : 0);
      logits.values.insert(logits.values.end(), {0, static_cast<float>(odds * truth)});
    }
    EXPECT_NEAR(fit_temperature(logits, documents) / truth, 1, 0.04);
  }
}

TEST(Scores, AFewRightAnswersGiveNoCertainty) {
  Documents documents;
  for (const int label : {0, 1}) documents.add(any_token, label);
  const Array<float> logits{{2, 2}, {9, 0, 0, 9}};
  EXPECT_NEAR(probabilities(row_of(logits, 0), fit_temperature(logits, documents))[0], 0.75, 1e-6);
}

TEST(Statistics, NeedTwoValuesAndSomeDifference) {
  EXPECT_EQ(confidence_margin(std::array{1.0}), std::nullopt);
  EXPECT_EQ(paired_t_test(std::array{0.0, 0.0}), std::nullopt);
  EXPECT_EQ(paired_t_test(std::array{0.5, 0.5}), 0);
  // With one degree of freedom, t has Cauchy's distribution.
  EXPECT_THAT(paired_t_test(std::array{0.0, 1.0}),
              testing::Optional(testing::DoubleNear(0.5, 1e-12)));
}

TEST(Csv, FormulasAreDisarmedAndNumbersAreNot) {
  EXPECT_EQ(csv_line({"=1+1", " @x", "-1", "+a", "-inf", "a;=b", "say \"x\"\n"}),
            "'=1+1,' @x,-1,'+a,'-inf,\"a;=b\",\"say \"\"x\"\"\n\"\n");
}

}  // namespace
}  // namespace kan
