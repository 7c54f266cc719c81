#include "papers/domains/detectors.hpp"

#include <cmath>

#include "papers/domains/svm.hpp"
#include "papers/domains/word_counts.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

TEST(Centre, SparseSimilaritiesEqualTheDenseFormulas) {
  Random random(Key(5));
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<float> centre(30);
    std::vector<double> dense(30);
    Sparse sparse;
    for (std::uint32_t i = 0; i < 30; ++i) {
      centre[i] = static_cast<float>(random.normal());
      if (i == 0 || random.below(4) == 0)
        dense[i] = sparse.emplace_back(i, random.uniform()).second;
    }
    const auto sum = [&](const auto& term) {
      double total = 0;
      for (std::size_t i = 0; i < 30; ++i) total += term(dense[i], double{centre[i]});
      return total;
    };
    const double xc = sum(std::multiplies());
    const double xx = sum([](double x, double) { return x * x; });
    const double cc = sum([](double, double c) { return c * c; });
    const Similarities expected{
        xc / std::sqrt(xx * cc), 1 - sum([&](double x, double c) {
                                       return std::abs(x / std::sqrt(xx) - c / std::sqrt(cc));
                                     }) / 30,
        1 - sum([](double x, double c) { return std::log(1 + std::abs(x - c)); }),
        2 * xc / (xx + cc), xc / (xx + cc - xc)};
    EXPECT_THAT(Centre(centre).similarities(sparse),
                testing::Pointwise(DoubleNear(1e-9), expected));
  }
  EXPECT_THAT(Centre({0.5, 0, -2}).similarities({{0, 0.5}, {2, -2}}), Each(DoubleNear(1, 1e-12)));
  EXPECT_THAT(Centre({0, 0}).similarities({}), ElementsAre(0, 1, 1, 0, 0));
}

TEST(Svm, TheLinearSolverReachesTheOptimumAndPlattFindsTheOdds) {
  // By symmetry the bias is 0, and each weight minimises w^2 / 2 + 2 (1 - w)^2.
  const std::vector<Sparse> reviews{{{0, 1}}, {{1, 1}}};
  EXPECT_THAT(fit_linear_svm(reviews, {true, false}, std::vector{0, 1}, 2, 2, Key()),
              testing::Pointwise(testing::FloatNear(0.04F), std::vector{0.8F, -0.8F, 0.0F}));

  Random random(Key(6));
  std::vector<double> decisions(20'000);
  std::vector<bool> positive;
  for (double& decision : decisions) {
    decision = random.normal();
    positive.push_back(random.uniform() < Sigmoid{3, -2}(decision));
  }
  EXPECT_NEAR(fit_sigmoid(decisions, positive).slope, 3, 0.15);
  EXPECT_NEAR(fit_sigmoid(decisions, positive).offset, -2, 0.15);
}

/// Every domain uses the common words 0 to 19 and its own hundred; the sports also share theirs.
Domain domain_of(std::uint32_t number, bool sport = false) {
  Random random{Key(number)};
  Domain domain;
  for (int review = 0; review < 90; ++review) {
    Words& words = (review < 70 ? domain.train : domain.test).emplace_back();
    for (int i = 0; i < 40; ++i) {
      const std::uint32_t own = sport && random.below(5) > 0 ? 99 : number;
      words.push_back(random.below(20) + (i % 2 == 0 ? 0 : 100 * own));
    }
  }
  return domain;
}

Domain without_common_words(Domain domain) {
  for (auto* split : {&domain.train, &domain.test}) {
    for (Words& words : *split) std::erase_if(words, [](std::uint32_t word) { return word < 100; });
  }
  return domain;
}

TEST(Detectors, RecogniseTheirDomainsAndRejectAnother) {
  const std::vector domains{domain_of(1), domain_of(2), domain_of(3)};
  for (const auto space : {Detectors::Space::words, Detectors::Space::similarities}) {
    Detectors detectors(Detectors(domains, space, {}).save(), 3);
    for (int domain = 0; domain < 3; ++domain) {
      EXPECT_THAT(detectors.recognise(domains[domain].test),
                  Each(testing::FieldsAre(domain, testing::Gt(0.5), true)));
    }
    EXPECT_THAT(detectors.recognise(without_common_words(domain_of(4)).test),
                Each(testing::Field(&Verdict::accepted, false)));
  }
}

TEST(WordCounts, AddingADomainNeedsNoOldReviewAndEqualsLearningAllAtOnce) {
  const std::vector domains{domain_of(1), domain_of(2), domain_of(3)};
  WordCounts grown(WordCounts({domains.data(), 2}).save(), 2);
  grown.add(domains[2]);
  EXPECT_TRUE(grown.save() == WordCounts(domains).save());
  for (int domain = 0; domain < 3; ++domain)
    EXPECT_THAT(grown.recognise(domains[domain].test),
                Each(testing::FieldsAre(domain, testing::Gt(0.5), true)));
  EXPECT_THAT(grown.recognise(domain_of(4).test), Each(testing::Field(&Verdict::accepted, false)));
}

TEST(Detectors, ContrastedCentresRejectAStrangerThatSharesTheCommonWords) {
  const std::vector domains{domain_of(1), domain_of(2), domain_of(3)};
  EXPECT_THAT(Detectors(domains, Detectors::Space::similarities, {}).recognise(domain_of(4).test),
              Each(testing::Field(&Verdict::accepted, false)));
}

TEST(Detectors, AddingBasketballRetrainsSoccerAlone) {
  const std::vector domains{domain_of(1), domain_of(2), domain_of(3), domain_of(4, true),
                            domain_of(5, true)};
  Detectors detectors({domains.data(), 4}, Detectors::Space::similarities, {});
  const State before = detectors.save();
  EXPECT_THAT(detectors.add(domains, {}), ElementsAre(3));
  for (int domain = 0; domain < 4; ++domain) {
    const std::string group = fmt::format("detectors/{}", domain);
    EXPECT_EQ(detectors.save().group(group) == before.group(group), domain != 3);
  }
}

TEST(Detectors, ADomainLikeNoOtherRetrainsNoneAndIsStillRecognised) {
  const std::vector domains{domain_of(1), domain_of(2), domain_of(3),
                            without_common_words(domain_of(4))};
  Detectors detectors({domains.data(), 3}, Detectors::Space::similarities, {});
  EXPECT_THAT(detectors.add(domains, {}), ElementsAre());
  for (int domain = 0; domain < 4; ++domain) {
    EXPECT_THAT(detectors.recognise(domains[domain].test),
                Each(testing::FieldsAre(domain, testing::Gt(0.5), true)));
  }
}

}  // namespace
}  // namespace kan
