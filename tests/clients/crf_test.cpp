#include "clients/aspects/crf.hpp"

#include <cmath>

#include "base/random.hpp"
#include "papers/lcrf/extractor.hpp"
#include "support/scratch.hpp"

namespace kan::aspects {
namespace {

double path_score(const std::vector<double>& weights, const Chain& chain, const Labelling& labels) {
  double score = 0;
  for (std::size_t at = 0; at < chain.size(); ++at) {
    if (at > 0) score += weights[3 * labels[at - 1] + labels[at]];
    for (const std::uint32_t feature : chain[at]) score += weights[9 + 3 * feature + labels[at]];
  }
  return score;
}

TEST(Crf, MatchesEnumerationAndFiniteDifferences) {
  Random random(Key(2));
  for (int trial = 0; trial < 30; ++trial) {
    std::vector<double> weights(weight_count(4));
    for (double& weight : weights) weight = 2 * random.normal();
    Chain chain(1 + random.below(5));
    Labelling truth;
    for (auto& features : chain) {
      for (int i = random.below(4); i > 0; --i) features.push_back(random.below(4));
      truth.push_back(static_cast<Label>(random.below(3)));
    }
    double partition = 0;
    double best = -1e9;
    for (int code = 0; code < std::pow(3, chain.size()); ++code) {
      Labelling labels;
      bool allowed = true;
      for (int digits = code; labels.size() < chain.size(); digits /= 3) {
        allowed &= digits % 3 != inside || (!labels.empty() && labels.back() != outside);
        labels.push_back(static_cast<Label>(digits % 3));
      }
      partition += std::exp(path_score(weights, chain, labels));
      if (allowed) best = std::max(best, path_score(weights, chain, labels));
    }
    EXPECT_NEAR(path_score(weights, chain, decode(weights, chain)), best, 1e-9);

    std::vector<double> gradient(weights.size());
    std::vector<double> ignored(weights.size());
    const double loss = chain_loss(weights, chain, truth, gradient);
    EXPECT_NEAR(loss, std::log(partition) - path_score(weights, chain, truth), 1e-9);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      std::vector<double> moved = weights;
      moved[i] += 1e-7;
      EXPECT_NEAR((chain_loss(moved, chain, truth, ignored) - loss) / 1e-7, gradient[i], 1e-5);
    }
  }
}

/// "ONE and OTHER", joined by a conj arc, after "liked" or "saw".
Sentence pair_of(const std::string& verb, const std::string& one, const std::string& other,
                 Label label) {
  return {{{verb, "VB", -1, "root"},
           {one, "NN", 0, "obj"},
           {"and", "CC", 1, "cc"},
           {other, "NN", 1, "conj"}},
          {outside, label, outside, label}};
}

TEST(Crf, ASpansProbabilityIsThatOfAllTheLabellingsThatHoldIt) {
  Random random(Key(9));
  const Chain chain{{0}, {1, 2}, {2}, {0, 1}};
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<double> weights(weight_count(3));
    std::vector<double> unused(weights.size());
    for (double& weight : weights) weight = random.normal();
    std::map<Span, double> masses;
    double total = 0;
    for (int number = 0; number < 81; ++number) {
      Labelling labels;
      bool lawful = true;
      for (int rest = number; labels.size() < chain.size(); rest /= 3) {
        lawful = lawful && (rest % 3 != inside || (!labels.empty() && labels.back() != outside));
        labels.push_back(static_cast<Label>(rest % 3));
      }
      if (!lawful) continue;
      const double mass = std::exp(-chain_loss(weights, chain, labels, unused));
      total += mass;
      for (const Span& span : spans_in(labels)) masses[span] += mass;
    }
    const std::vector<LikelySpan> spans = likely_spans(weights, scores_of(weights, chain), 0);
    ASSERT_FALSE(spans.empty());
    for (const auto& [first, end, probability] : spans)
      EXPECT_NEAR(probability, (masses[{first, end}]) / total, 1e-12);
  }
}

TEST(Lcrf, FindsMoreOnceTwoDomainsAgreeAndNeverChangesItsWeights) {
  const AspectOptions options{};
  // The two products share their aspects, so that each one's are reliable in the other.
  std::vector<Sentences> training(2);
  for (int i = 0; i < 80; ++i) {
    training[i % 2].push_back(
        pair_of("liked", fmt::format("a{}", i / 2), fmt::format("b{}", i / 2), beginning));
    training[i % 2].push_back(
        pair_of("liked", fmt::format("c{}", i), fmt::format("d{}", i), outside));
  }
  const Extractor extractor(Extractor(training, options).save());
  const State before = extractor.save();
  const Sentences target{pair_of("liked", "zip", "strap", outside)};

  Store store;
  EXPECT_EQ(extractor.extract_lifelong("first", target, store, options).labels,
            extractor.extract(target).labels);
  store["second"] = {"zip", "strap"};
  EXPECT_FALSE(extractor.extract_lifelong("third", target, store, options).found.contains("strap"));
  store["first"] = store["second"];
  EXPECT_FALSE(
      extractor.extract_lifelong("first", target, store, options).reliable.contains("zip"));
  store["first"] = store["second"];
  EXPECT_TRUE(extractor.extract_lifelong("third", target, store, options).found.contains("strap"));
  EXPECT_TRUE(extractor.save() == before);

  Labelling labels{outside, outside, outside, beginning};
  add_matches(target[0], {"zip", "zip and", "and strap"}, labels);
  EXPECT_THAT(labels, testing::ElementsAre(outside, beginning, inside, beginning));
}

const std::string sample =
    "# text = It's "
    "good\r\n1-2\tIt's\t_\t_\t_\t_\t_\t_\t_\t_\r\n1\tIt\t_\tPRON\t_\t_\t3\tnsubj\t_\tX=1|Aspect="
    "I\r\n"
    "2\t's\t_\tAUX\tVBZ\t_\t3\tcop\t_\t_\r\n3\tgood\t_\tADJ\tJJ\t_\t0\troot\t_\t_\r\n\r\n";

TEST(Conllu, IsReadAndItsFaultsNameTheirLine) {
  const Sentence sentence = read_conllu(LineReader::over(sample, "f")).at(0);
  EXPECT_THAT(sentence.tokens[0], testing::FieldsAre("it", "PRON", 2, "nsubj"));
  EXPECT_THAT(sentence.labels, testing::ElementsAre(beginning, outside, outside));
  for (const auto& [from, to, place] : {std::array{"\t3\tcop", "\t4\tcop", "f:4"},
                                        {"\tVBZ", "", "f:4"},
                                        {"3\tgood", "5\tgood", "f:5"},
                                        {"Aspect=I", "Aspect=X", "f:3"}}) {
    std::string text = sample;
    text.replace(text.find(from), std::string_view(from).size(), to);
    EXPECT_THAT([&] { read_conllu(LineReader::over(text, "f")); }, test::refuses(place));
  }
}

TEST(Fuzz, DamagedConlluIsSoundOrRefused) {
  Random random(Key(3));
  for (int round = 0; round < 3000; ++round) {
    std::string text = sample + sample;
    text.replace(random.below(text.size()), random.below(4), random.below(3),
                 "\t\n019-#_="[random.below(9)]);
    try {
      for (const Sentence& sentence : read_conllu(LineReader::over(text, "f"))) {
        for (const Token& token : sentence.tokens)
          ASSERT_TRUE(token.head >= -1 && token.head < std::ssize(sentence.tokens));
        ASSERT_LE(spans_in(sentence.labels).size(), sentence.tokens.size());
      }
    } catch (const InputError& error) {
      ASSERT_THAT(error.what(), testing::StartsWith("f:"));
    }
  }
}

}  // namespace
}  // namespace kan::aspects
