// How the copies of the weights of the method best move one another.
#include <cmath>

#include <regex>
#include "model/migrations.hpp"
#include "support/workshop.hpp"

namespace kan {
namespace {

using test::Recorder;
using test::Workshop;

// With steps of no size the working weights stay their own average, so both give these logits.
TEST(Best, TrainsOnAMixOfTheLabelAndTheAveragesAnswer) {
  const Workshop workshop({"best.ngram_weight=0", "train.dropout=0", "train.learning_rate=1e-12",
                           "train.max_epochs=1"});
  const auto learner = workshop.learner("best");
  for (const auto& [task, trust] :
       {std::pair(0, 0.0), std::pair(1, 0.5 / 5), std::pair(2, 0.5 / 3)}) {
    Recorder recorder(*learner);
    recorder.learn(task);
    const Documents& train = Workshop::task(task).train;
    const std::vector<float> logits = learner->predict(task, train).values;
    double loss = 0;
    for (int i = 0; i < train.size(); ++i) {
      const std::size_t row = std::size_t{2} * i;
      const double positive = 1 / (1 + std::exp(logits[row] - logits[row + 1]));
      const double target = (1 - trust) * train.label(i) + trust * positive;
      loss -= target * std::log(positive) + (1 - target) * std::log(1 - positive);
    }
    EXPECT_NEAR(recorder.epochs.at(0).loss, loss / train.size(), 2e-6) << task;
  }
}

/// Keeps one tensor as it is before each step, and at the end of the epoch.
struct Watcher final : Supervisor {
  Watcher(Learner& watched, std::string name) : learner(watched), path(std::move(name)) {}

  Requests poll(const Position& /*position*/) override {
    checkpoint();
    return {};
  }
  void record(const EpochRecord& /*epoch*/) override { checkpoint(); }
  void checkpoint() override { seen.push_back(learner.save().get<Array<float>>(path).values); }

  Learner& learner;
  std::string path;
  std::vector<std::vector<float>> seen;
};

TEST(Best, ATaskGivesTheAverageItsStepsWeightedByTheirPlace) {
  const Workshop workshop({"train.max_epochs=1", "best.least_share=1"});
  const auto learner = workshop.learner("best");
  Recorder(*learner).learn(0);
  const State first = learner->save();
  EXPECT_TRUE(first.group("tensors/kb") == first.group("tensors/working/kb"));

  Watcher watcher(*learner, "tensors/working/ngram_inputs/weight");
  learner->learn(Workshop::task(1), 1, Key(1), watcher);
  const auto steps = static_cast<double>(watcher.seen.size() - 1);
  ASSERT_GT(steps, 2);
  EXPECT_THAT(watcher.seen.front(), testing::Each(0));
  EXPECT_NE(watcher.seen.back(), watcher.seen.front());
  std::vector<float> mean(watcher.seen[0].size());
  for (std::size_t step = 1; step < watcher.seen.size(); ++step) {
    const auto share = static_cast<float>(2.0 * static_cast<double>(step) / (steps * (steps + 1)));
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += share * watcher.seen[step][i];
  }
  const State second = learner->save();
  EXPECT_THAT(second.get<Array<float>>("tensors/ngram_inputs/weight").values,
              testing::Pointwise(testing::FloatNear(1e-6), mean));
  EXPECT_TRUE(second.group("tensors/smooth").empty());
}

/// A checkpoint in the middle of the second task, under the names that its first version had.
State checkpoint_of_version_1(const Workshop& workshop) {
  const auto learner = workshop.learner("best");
  Recorder(*learner).learn(0);
  Recorder stopped(*learner);
  stopped.stop_at_step = 2;
  EXPECT_THROW(stopped.learn(1), Stopped);
  State old;
  for (const auto& [path, value] : stopped.checkpoints.back().entries())
    old.set(std::regex_replace(path, std::regex("ngram_inputs"), "notes"), value);
  return old;
}

TEST(Best, AnOldCheckpointResumesBitForBitIfItsRecipeIsTodaysAndElseRepeatsItsTask) {
  const Workshop workshop;
  const auto unbroken = workshop.learner("best");
  for (const int task : {0, 1}) Recorder(*unbroken).learn(task);
  for (const bool is_todays : {true, false}) {
    const std::string value = is_todays ? "true" : "false";
    RunIdentity identity{.id = {"best"},
                         .settings = {{"best.read_ngrams", value}, {"best.average_steps", value}}};
    migrate(identity);
    State state = checkpoint_of_version_1(workshop);
    ASSERT_TRUE(needs_migration(identity, state));
    migrate(identity, state);
    EXPECT_FALSE(needs_migration(identity, state));
    EXPECT_EQ(state.group("fit").empty(), !is_todays);

    const auto resumed = workshop.learner("best");
    resumed->load(state);
    Recorder(*resumed).learn(1);
    EXPECT_EQ(resumed->save() == unbroken->save(), is_todays);
    EXPECT_EQ(resumed->save().entries().size(), unbroken->save().entries().size());
  }
}

TEST(Best, RefusesWeightsForFeaturesOfAnotherShape) {
  const Workshop workshop;
  const auto learner = workshop.learner("best");
  Recorder(*learner).learn(0);
  State state = learner->save();
  state.set("tensors/ngram_inputs/weight", Array<float>{{1, 3}, {0, 0, 0}});
  learner->load(state);
  EXPECT_THROW(learner->predict(0, Workshop::task(0).test), InputError);
}

}  // namespace
}  // namespace kan
