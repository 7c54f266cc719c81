// What the n-grams show the network that they are added to.
#include "gru/best/with_ngrams.hpp"

#include "base/random.hpp"
#include "gru/best/ngram_model.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

using Words = std::vector<std::uint32_t>;
using Features = std::vector<float>;
constexpr std::size_t width = NgramModel::features_per_token;

/// It keeps the features and the label of the first review that it was last given.
struct Listener final : Learner {
  Listener(Features& into, int& first_label) : heard(into), label(first_label) {}

  void learn(const Task& task, int index, Key /*key*/, Supervisor& /*supervisor*/) override {
    predict(index, task.train);
  }
  Array<float> predict(int /*index*/, const Documents& documents) override {
    label = documents.label(0);
    heard.assign(documents.features(0).begin(), documents.features(0).end());
    return {{documents.size(), 2}, std::vector<float>(std::size_t{2} * documents.size())};
  }
  Findings findings(std::span<const Task* const> /*tasks*/,
                    std::span<const Key> /*keys*/) override {
    return {};
  }
  [[nodiscard]] State save() const override { return {}; }
  void load(const State& /*state*/) override {}

  Features& heard;
  int& label;
};

struct Nobody final : Supervisor {
  Requests poll(const Position& /*position*/) override { return {}; }
  void record(const EpochRecord& /*epoch*/) override {}
  void checkpoint() override {}
};

/// A model that has learned one task, in which the words 0 to 4 are praise and 5 to 9 blame.
struct Taught {
  explicit Taught(int tail_tokens = 0)
      : model(with_ngrams(std::make_unique<Listener>(heard, label), {}, tail_tokens, *alone)) {
    learn(0, 1);
  }

  void learn(int index, int praise) const {
    Task task{"task", {"a", "b"}};
    Random random(Key(1));
    for (int i = 0; i < 200; ++i) {
      Words words(4);
      for (std::uint32_t& word : words) word = i % 2 * 5 + random.below(5);
      task.train.add(std::vector<std::int32_t>(4), i % 2 == 0 ? praise : 1 - praise, words);
    }
    Nobody nobody;
    model->learn(task, index, Key(2), nobody);
  }

  [[nodiscard]] Features features_on(const Words& words, std::size_t tokens) const {
    Documents review;
    review.add(std::vector<std::int32_t>(tokens), 0, words);
    model->predict(0, review);
    return heard;
  }

  Features heard;
  int label = -1;
  std::unique_ptr<Comm> alone = make_local_comm();
  std::unique_ptr<Learner> model;
};

TEST(NgramFeatures, InTrainingTheyComeFromEarlierTasksOnly) {
  Taught taught;
  EXPECT_EQ(taught.heard, Features(4 * width));
  taught.learn(1, 1);
  EXPECT_GT(taught.heard.at(0), 0);
}

TEST(NgramFeatures, ATaskThatIsTurnedRoundGetsTheSame) {
  Taught agreeing;
  Taught turned;
  agreeing.learn(1, 1);
  turned.learn(1, 0);
  EXPECT_EQ(turned.label, agreeing.label);
  // Only now do the features hold what the second task taught.
  const Features before = Taught().features_on({0, 5}, 2);
  EXPECT_NE(agreeing.features_on({0, 5}, 2), before);
  EXPECT_EQ(turned.features_on({0, 5}, 2), agreeing.features_on({0, 5}, 2));
}

TEST(NgramFeatures, EachTokenGetsTheRunsThatEndAtIt) {
  const auto praise = testing::Gt(0);
  EXPECT_THAT(Taught().features_on({0, 1, 99, 5}, 4),
              testing::ElementsAre(praise, 0, 0, praise, praise, 0, 0, 0, 0, testing::Lt(0), 0, 0));
}

TEST(NgramFeatures, AnEmptyReviewGetsZerosAndNoneComeUnasked) {
  EXPECT_EQ(Taught(3).features_on({}, 1), Features(width));
}

TEST(NgramFeatures, TheyFollowTheTokensThroughAnyCut) {
  Random random(Key(7));
  for (const int tail_tokens : {0, 3, 20}) {
    Taught taught(tail_tokens);
    for (int round = 0; round < 100; ++round) {
      Words words(1 + random.below(12));
      for (std::uint32_t& word : words) word = random.below(10);
      const std::size_t kept = 1 + random.below(static_cast<int>(words.size()));
      const Features whole = taught.features_on(words, words.size());
      Features expected;
      for (std::size_t token = 0; token < kept; ++token) {
        const std::size_t word = token + tail_tokens < kept ? token : token + words.size() - kept;
        for (std::size_t run = 0; run < width; ++run) expected.push_back(whole[word * width + run]);
      }
      EXPECT_EQ(taught.features_on(words, kept), expected);
    }
  }
}

}  // namespace
}  // namespace kan
