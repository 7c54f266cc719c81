#include <cmath>

#include "papers/topics/lifelong.hpp"
#include "papers/topics/must_links.hpp"
#include "support/scratch.hpp"

namespace kan::topics {
namespace {

using testing::ElementsAre;
using testing::Pair;

Corpus random_corpus() {
  Random random(Key(1));
  Corpus corpus;
  for (int word = 0; word < 20; ++word) corpus.words.push_back(fmt::format("w{}", word));
  for (int sentence = 0; sentence < 200; ++sentence) {
    for (int i = 1 + random.below(5); i > 0; --i)
      corpus.tokens.push_back(5 * (sentence % 4) + random.below(5));
    corpus.starts.push_back(corpus.tokens.size());
  }
  return corpus;
}

TEST(Ltm, MinesThePapersExample) {
  enum Word : std::uint8_t {
    price,
    color,
    cost,
    life,
    picture,
    screen,
    expensive,
    voice,
    money,
    customer
  };
  EXPECT_THAT(frequent_pairs({{price, color, cost, life, picture},
                              {cost, screen, price, expensive, voice},
                              {price, money, customer, expensive}},
                             2),
              ElementsAre(Pair(price, cost), Pair(price, expensive)));
}

TEST(Ltm, TheIncrementalUrnEqualsARecomputedOne) {
  const Corpus corpus = random_corpus();
  const std::vector<Promotion> links{{0, 1, 2, 0.5F}, {0, 1, 7, 0.3F}, {2, 1, 2, 0.7F}};
  Sampler sampler(corpus, 3, 1, 0.1F, std::vector(corpus.tokens.size(), 0));
  sampler.promote(links);
  for (int sweep = 0; sweep < 20; ++sweep) sampler.sweep(Key(sweep));
  std::vector<float> expected(60);
  for (std::size_t i = 0; i < corpus.tokens.size(); ++i) {
    const int word = corpus.tokens[i];
    ++expected[3 * word + sampler.assignments()[i]];
    for (const auto& [topic, one, other, weight] : links) {
      if (topic == sampler.assignments()[i] && (word == one || word == other))
        expected[3 * (one + other - word) + topic] += weight;
    }
  }
  EXPECT_THAT(sampler.urn(), testing::Pointwise(testing::FloatNear(1e-2F), expected));
}

TEST(Lda, VisitsAssignmentsAsOftenAsTheirPosteriorSays) {
  // One sentence of two different words. By the collapsed joint, sharing a topic has odds of
  // (alpha + 1) / alpha times 2 beta / (2 beta + 1), which is 1 / 3 here.
  const Corpus corpus{{"a", "b"}, {0, 1}, {0, 2}};
  Sampler sampler(corpus, 2, 1, 0.1F, {0, 0});
  double shared = 0;
  for (int sweep = 0; sweep < 20'000; ++sweep) {
    sampler.sweep(Key(sweep));
    shared += sampler.assignments()[0] == sampler.assignments()[1] ? 1 : 0;
  }
  EXPECT_NEAR(shared / 20'000, 0.25, 0.015);
}

TEST(Ltm, MatchesAPriorTopicUpToItsDivergence) {
  const auto term = [](double p, double q) {
    return (p * std::log(p / q) + q * std::log(q / p)) / 2;
  };
  const double distance = term(0.75, 0.2) + term(0.25, 1e-6) + term(1e-6, 0.8);
  const Topics priors{{{"elsewhere", 1}}, {{"w0", 0.1}, {"elsewhere", 0.5}, {"w2", 0.4}}};
  for (const double margin : {-1e-4, 1e-4}) {
    const TopicOptions options{.farthest = distance + margin};
    EXPECT_THAT(
        LinkMiner(random_corpus(), priors, options).match({{{5, 9}}, {{0, 2.9F}, {1, 0.9F}}}),
        ElementsAre(margin > 0 ? 1 : -1));
  }
}

TEST(Topics, CoherenceAndPmiCountSentences) {
  const Occurrences counts(Corpus{{"a", "b", "c"}, {0, 0, 1, 0, 2, 0, 1}, {0, 3, 5, 7}});
  EXPECT_DOUBLE_EQ(counts.coherence(std::vector{0, 1, 2}),
                   std::log(3. / 3) + std::log(2. / 3) + std::log(1. / 2));
  EXPECT_DOUBLE_EQ(counts.pmi(0, 1), std::log(3. * 3 / (4 * 3)));
}

TEST(Topics, ReviewsBecomeSentencesWithoutStopWords) {
  const test::Scratch scratch;
  const Corpus corpus = read_corpus(
      {{"all", scratch.write("a.txt", "The battery isn't good.Battery life! A good rarity\n")}}, {},
      2);
  EXPECT_THAT(corpus.words, ElementsAre("battery", "good"));
  EXPECT_THAT(corpus.starts, ElementsAre(0, 2, 3, 4));
}

}  // namespace
}  // namespace kan::topics
