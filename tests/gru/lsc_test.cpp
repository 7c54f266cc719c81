
#include <array>
#include <cmath>

#include "gru/corpus.hpp"
#include "gru/lsc/learner.hpp"
#include "gru/lsc/virtual_counts.hpp"
#include "gru/vectors/synthetic.hpp"
#include "support/scratch.hpp"
#include "text/tokenizer.hpp"

namespace kan::lsc {
namespace {

using testing::ElementsAre;
using testing::FloatNear;

/// Word w leans to class w % classes.
std::vector<Bag> random_bags(int seed, int classes, int length = 12) {
  Random random{Key(seed)};
  std::vector<Bag> bags(60);
  for (Bag& bag : bags) {
    bag.label = random.below(classes);
    std::map<Word, double> counts;
    for (; bag.length < length; ++bag.length) {
      ++counts[classes * random.below(10 + seed) +
               (random.below(2) == 0 ? bag.label : random.below(classes))];
    }
    bag.words.assign(counts.begin(), counts.end());
  }
  return bags;
}

std::vector<WordTable> random_past(int classes) {
  std::vector<WordTable> past(7);
  for (int task = 0; task < 7; ++task)
    past[task] = count_words(random_bags(task + 1, classes), classes);
  return past;
}

TEST(Lsc, WithoutAPastOrEpochsIsNaiveBayes) {
  const std::vector<Bag> bags{{{{1, 2}, {2, 1}}, 3, 1}, {{{2, 1}}, 1, 0}, {{{3, 1}}, 1, 1}};
  const NaiveBayes model = VirtualCounts({}, bags, count_words(bags, 2), {}).classifier();
  Documents review;
  review.add(std::array{0}, 0, std::array<std::uint32_t, 5>{9, 2, 1, 9, 2});
  const std::vector<float> logits = model.logits(review, {.negation = false}).values;
  const double negative = 1. / 3 * (1. / 4) * std::pow(2. / 4, 2);
  const double positive = 2. / 3 * (3. / 7) * std::pow(2. / 7, 2);
  EXPECT_NEAR(logits[1] - logits[0], std::log(positive / negative), 1e-6);
}

TEST(Lsc, DerivativesMatchFiniteDifferences) {
  constexpr double nudge = 1e-5;
  for (const int classes : {2, 3}) {
    const auto bags = random_bags(0, classes, 4);
    VirtualCounts counts({}, bags, count_words(bags, classes), random_past(classes));
    for (int review = 0; review < 10; ++review) {
      const std::vector<double> slopes = counts.derivatives(review);
      for (int i = 0; i < std::ssize(slopes); ++i) {
        const Word word = bags[review].words[i / classes].first;
        const double before = counts.loss(review);
        counts.nudge(word, i % classes, nudge);
        EXPECT_NEAR((counts.loss(review) - before) / nudge, slopes[i], 1e-7);
        counts.nudge(word, i % classes, -nudge);
      }
    }
  }
}

TEST(Lsc, PenaltiesPullCountsToTheirTargets) {
  // Word 1 is decisive here. Word 2 is positive in six past tasks and negative in two.
  const std::vector<Bag> bags{{{{1, 20}, {2, 4}}, 24, 1}, {{{2, 4}, {3, 20}}, 24, 0}};
  std::vector<WordTable> past(8, {{1, 2, 4}, {{3, 2}, {1, 1, 0, 2, 2, 0}}});
  past[0].values.values = past[1].values.values = {1, 1, 2, 0, 0, 2};
  VirtualCounts counts({.penalty = 1e9, .step = 1}, bags, count_words(bags, 2), past);
  counts.train_epoch(Key());
  const WordTable found = counts.classifier().log_likelihoods;
  // A decisive word keeps its total, and shares it by this task's likelihoods.
  const auto positive_part = [](double total, double negative, double positive) {
    return total * positive / (negative + positive);
  };
  const double word_1 = positive_part(36, 1, 21);
  const double word_3 = positive_part(20, 21, 1);
  const double negatives = 4 + (36 - word_1) + 0.25 * 8 + (20 - word_3) + 12;
  const double positives = 4 + word_1 + 0.75 * 16 + word_3 + 4;
  const auto near = [](double share) {
    return FloatNear(static_cast<float>(std::log(share)), 1e-5F);
  };
  EXPECT_THAT(found.find(1),
              ElementsAre(near((37 - word_1) / negatives), near((1 + word_1) / positives)));
  EXPECT_THAT(found.find(2), ElementsAre(near(3 / negatives), near(13 / positives)));
}

TEST(Lsc, TheFirstPenaltyMovesAWordsRatioAndKeepsItsMass) {
  const std::vector<Bag> bags{{{{1, 20}}, 20, 1}, {{{2, 20}}, 20, 0}};
  const std::vector<WordTable> past(2, {{1, 2}, {{2, 2}, {6, 6, 6, 6}}});
  VirtualCounts counts({.penalty = 1e9, .step = 1}, bags, count_words(bags, 2), past);
  counts.train_epoch(Key());
  // Each word has 44 in all, and a ratio of 21 to 1 here.
  EXPECT_THAT(
      counts.classifier().log_likelihoods.find(1),
      ElementsAre(FloatNear(std::log(3 / 46.0F), 1e-5F), FloatNear(std::log(43 / 46.0F), 1e-5F)));
}

TEST(Lsc, OnlyContentWordsCountAndNegatedOnesCountApart) {
  std::vector<std::uint32_t> words;
  for (const std::string& token : tokenize("It is not good, but 2 good"))
    words.push_back(word_hash(token));
  Documents documents;
  documents.add(std::vector{0}, 0, words);
  const Word good = word_hash("good");
  EXPECT_THAT(bag_of(documents, 0, {}).words,
              ElementsAre(std::pair(~good, 1.0), std::pair(good, 1.0)));
  EXPECT_EQ(bag_of(documents, 0, {}, Counted::all_words).length, 8);
}

TEST(Lsc, AStoredTableThatHoldsAStopWordStillAnswersByIt) {
  const NaiveBayes model{{{word_hash("the")}, {{1, 2}, {-3, -1}}}, {0, 0}};
  Documents review;
  review.add(std::array{0}, 0, std::array{word_hash("the")});
  EXPECT_THAT(model.logits(review, {}).values, ElementsAre(-2, 0));
}

TEST(Lsc, TheOrderOfPastTasksNeverMatters) {
  const auto bags = random_bags(0, 2);
  const auto trained = [&](const std::vector<WordTable>& past) {
    VirtualCounts counts({}, bags, count_words(bags, 2), past);
    counts.train_epoch(Key());
    return counts.classifier().log_likelihoods.values;
  };
  std::vector<WordTable> past = random_past(2);
  const Array<float> expected = trained(past);
  std::ranges::reverse(past);
  EXPECT_TRUE(trained(past) == expected);
}

TEST(Lsc, CountsStayFiniteOnLongReviews) {
  std::vector<Bag> bags = random_bags(0, 2, 10'000);
  for (int i = 0; i < 20; ++i) bags[i].label = 1 - bags[i].label;
  VirtualCounts counts({.step = 1e4}, bags, count_words(bags, 2), random_past(2));
  for (int epoch = 0; epoch < 5; ++epoch) counts.train_epoch(Key(epoch));
  EXPECT_TRUE(std::isfinite(counts.objective()));
  EXPECT_THAT(counts.classifier().log_likelihoods.values.values,
              testing::Each(testing::AllOf(testing::Gt(-50), testing::Lt(0))));
}

struct Silent final : Supervisor {
  Requests poll(const Position& /*position*/) override { return {}; }
  void record(const EpochRecord& /*epoch*/) override {}
  void checkpoint() override {}
};

TEST(Lsc, UsesAPastTaskWhoseClassesSortTheOtherWay) {
  const Corpus corpus = load_corpus(synthetic_tasks(), {"synthetic_books", "synthetic_toys"},
                                    *synthetic_vectors(), {{.keep_words = true}});
  const Task& books = corpus.tasks.at("synthetic_books");
  const Task& toys = corpus.tasks.at("synthetic_toys");
  Task reversed{.classes = {"happy", "sad"}, .dev = books.dev};
  for (int i = 0; i < books.train.size(); ++i) {
    reversed.train.add(books.train.tokens(i), 1 - books.train.label(i), books.train.words(i));
  }
  const auto after = [&](const Task& first) {
    const auto alone = make_local_comm();
    const auto learner = make_lsc(Settings(options_of<LscOptions>()), *alone);
    Silent silent;
    learner->learn(first, 0, Key(), silent);
    learner->learn(toys, 1, Key(), silent);
    return learner->predict(1, toys.test);
  };
  EXPECT_TRUE(after(reversed) == after(books));
}

}  // namespace
}  // namespace kan::lsc
