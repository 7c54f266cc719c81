// What each method promises, seen through Learner.
#include "gru/torch/soft_mask.hpp"
#include "support/workshop.hpp"

namespace kan {
namespace {

using test::Recorder;
using test::Workshop;
using testing::ElementsAre;

const std::vector<float>& values(const State& state, std::string_view path) {
  return state.get<Array<float>>(fmt::format("tensors/{}", path)).values;
}

Names phases_of(const std::vector<EpochRecord>& epochs) {
  Names phases;
  for (const EpochRecord& epoch : epochs) {
    if (epoch.epoch == 1) phases.push_back(epoch.phase);
  }
  return phases;
}

/// KAN after its first task, and all that happened in its second.
struct SecondTask {
  explicit SecondTask(const Names& assignments = {}) : workshop(assignments) {
    Recorder(*learner).learn(0);
    before = learner->save();
    recorder.learn(1);
    after = learner->save();
  }

  /// For each unit, whether any row that feeds it changed.
  [[nodiscard]] std::vector<float> changed_units() const {
    const std::size_t hidden = values(after, "tasks/1/mask").size();
    std::vector<float> changed(hidden);
    for (const char* name :
         {"kb/weight_ih_l0", "kb/weight_hh_l0", "kb/bias_ih_l0", "kb/bias_hh_l0"}) {
      const std::size_t width = values(before, name).size() / (3 * hidden);
      for (std::size_t i = 0; i < values(before, name).size(); ++i) {
        if (values(before, name)[i] != values(after, name)[i]) changed[i / width % hidden] = 1;
      }
    }
    return changed;
  }

  Workshop workshop;
  std::unique_ptr<Learner> learner = workshop.learner("kan");
  Recorder recorder{*learner};
  State before, after;
};

TEST(Kan, AnnealsFromTheReciprocalToSMaxOverAnEpoch) {
  EXPECT_DOUBLE_EQ(annealed_sharpness(140, 0, 59), 1.0 / 140);
  EXPECT_DOUBLE_EQ(annealed_sharpness(140, 29, 59), (140 + 1.0 / 140) / 2);
  EXPECT_DOUBLE_EQ(annealed_sharpness(140, 58, 59), 140);
  EXPECT_DOUBLE_EQ(annealed_sharpness(140, 0, 1), 140);
}

TEST(Kan, TheFirstTaskStartsWithMclAndKeepsAnOpenMask) {
  const Workshop workshop;
  const auto learner = workshop.learner("kan");
  Recorder recorder(*learner);
  recorder.learn(0);
  recorder.learn(1);
  EXPECT_THAT(phases_of(recorder.epochs), ElementsAre("mcl", "ac", "ac", "mcl"));
  const State state = learner->save();
  EXPECT_THAT(values(state, "tasks/0/mask"), testing::Each(1));
  for (std::size_t unit = 0; unit < 19; ++unit) {
    EXPECT_EQ(values(state, "tasks/1/mask")[unit], values(state, "tasks/1/embedding")[unit] > 0);
  }
}

TEST(Fit, SavesOnlyWhenAskedAndNotAfterEachEpoch) {
  const Workshop workshop;
  const auto learner = workshop.learner("kan");
  Recorder recorder(*learner);
  recorder.learn(0);
  EXPECT_GT(recorder.epochs.size(), 2);
  EXPECT_THAT(recorder.checkpoints, testing::IsEmpty());
}

TEST(Kan, AcLeavesTheKnowledgeBaseUntouched) {
  const SecondTask task;
  const State& first = task.recorder.after_epochs[0];
  const State& second = task.recorder.after_epochs[1];
  ASSERT_EQ(task.recorder.epochs[1].phase, "ac");
  EXPECT_TRUE(second.group("tensors/kb") == task.before.group("tensors/kb"));
  EXPECT_EQ(values(second, "tasks/1/head/weight"), values(first, "tasks/1/head/weight"));
  EXPECT_NE(values(second, "ac/gru/weight_hh_l0"), values(first, "ac/gru/weight_hh_l0"));
  EXPECT_NE(values(second, "tasks/1/embedding"), values(first, "tasks/1/embedding"));
}

TEST(Kan, MclChangesOpenRowsOnlyAndNothingOfOlderTasks) {
  const SecondTask task;
  const std::vector<float>& mask = values(task.after, "tasks/1/mask");
  ASSERT_THAT(mask, testing::IsSupersetOf({0, 1}));
  EXPECT_EQ(task.changed_units(), mask);
  EXPECT_TRUE(task.after.group("tensors/tasks/0") == task.before.group("tensors/tasks/0"));

  const auto first_of_mcl = std::ranges::find(task.recorder.epochs, "mcl", &EpochRecord::phase);
  const State& early = task.recorder.after_epochs[first_of_mcl - task.recorder.epochs.begin()];
  EXPECT_EQ(values(early, "tasks/1/embedding"), values(task.after, "tasks/1/embedding"));
  EXPECT_TRUE(early.group("tensors/ac") == task.after.group("tensors/ac"));
}

TEST(Kan, WithoutProtectionClosedUnitsLearnThroughTheRecurrence) {
  EXPECT_THAT(SecondTask({"kan.protect_rows=false"}).changed_units(), testing::Each(1));
}

TEST(Baselines, OneNeverChangesAnOldTaskAndNclDoes) {
  const Workshop workshop;
  for (const std::string method : {"one", "ncl"}) {
    const auto learner = workshop.learner(method);
    Recorder(*learner).learn(0);
    const Array<float> before = learner->predict(0, Workshop::task(0).test);
    Recorder(*learner).learn(1);
    EXPECT_EQ(learner->predict(0, Workshop::task(0).test) == before, method == "one");
  }
}

class EveryMethod : public testing::TestWithParam<std::string> {};

TEST_P(EveryMethod, StopsAfterItsPatienceWithTheBestWeights) {
  if (find_neural_method(GetParam()) == nullptr)
    GTEST_SKIP() << "it predicts otherwise than it stops";
  const Workshop workshop({"train.max_epochs=100", "train.learning_rate=0.05"});
  const auto learner = workshop.learner(GetParam());
  Recorder recorder(*learner);
  recorder.learn(0);
  std::erase_if(recorder.epochs, [](const EpochRecord& epoch) { return epoch.phase != "mcl"; });
  const EpochRecord best = std::ranges::max(recorder.epochs, {}, &EpochRecord::dev_accuracy);
  EXPECT_EQ(recorder.epochs.size(), best.epoch + 2);
  const Documents& dev = Workshop::task(0).dev;
  EXPECT_EQ(accuracy(learner->predict(0, dev), dev), best.dev_accuracy);
  EXPECT_GT(best.dev_accuracy, 0.7);
}

TEST_P(EveryMethod, ResumesFromAnyStepBitForBit) {
  const Workshop workshop;
  const auto unbroken = workshop.learner(GetParam());
  Recorder(*unbroken).learn(0);
  const State start = unbroken->save();
  Recorder whole(*unbroken);
  whole.learn(1);

  for (int step = 1; step <= whole.steps; ++step) {
    const auto stopped = workshop.learner(GetParam());
    stopped->load(start);
    Recorder first(*stopped);
    first.stop_at_step = step;
    ASSERT_THROW(first.learn(1), Stopped);

    const auto resumed = workshop.learner(GetParam());
    resumed->load(first.checkpoints.back());
    Recorder second(*resumed);
    second.epochs = first.epochs;
    second.learn(1);
    ASSERT_TRUE(resumed->save() == unbroken->save()) << step;
    ASSERT_EQ(second.epochs.size(), whole.epochs.size());
    // LSC starts its task again.
    ASSERT_EQ(first.steps + second.steps, whole.steps + (GetParam() == "lsc" ? 1 : 0));
    for (std::size_t i = 0; i < whole.epochs.size(); ++i) {
      ASSERT_EQ(second.epochs.at(i).loss, whole.epochs[i].loss);
    }
  }
}

TEST_P(EveryMethod, RefusesWeightsOfTheWrongShape) {
  const Workshop workshop({"train.max_epochs=1"});
  const auto learner = workshop.learner(GetParam());
  Recorder(*learner).learn(0);
  State state = learner->save();
  for (const auto& entry : state.entries()) {
    if (entry.first.ends_with("weight_ih_l0") || entry.first.ends_with("/values")) {
      state.set(entry.first, Array<float>{{1, 1}, {0}});
    }
  }
  const auto use = [&] {
    learner->load(state);
    learner->predict(0, Workshop::task(0).test);
  };
  EXPECT_THAT(use, test::refuses("do not fit"));
}

INSTANTIATE_TEST_SUITE_P(, EveryMethod, testing::ValuesIn(test::continual_methods()),
                         [](auto method) {
                           std::ranges::replace(method.param, '-', '_');
                           return method.param;
                         });

}  // namespace
}  // namespace kan
