// Each method's forward pass without LibTorch, against the one that trained.
#include "kernels/hardware.hpp"
#include "support/gru_problem.hpp"
#include "support/workshop.hpp"

namespace kan {
namespace {

using test::Workshop;

/// Tasks of two classes, of two that sort the other way round, and of three.
class Classifiers : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::array<Names, 3> classes{{{"bad", "good"}, {"happy", "sad"}, {"a", "b", "c"}}};
    for (int index = 0; index < 3; ++index) {
      tasks.at(index).classes = classes.at(index);
      for (const auto split : {&Task::train, &Task::dev}) {
        const Documents& from = Workshop::task(index).*split;
        for (int i = 0; i < from.size(); ++i) {
          const std::array labels{from.label(i), 1 - from.label(i), from.label(i) * (1 + i % 2)};
          (tasks.at(index).*split).add(from.tokens(i), labels.at(index), from.words(i));
        }
      }
    }
    test::Recorder recorder(*learner);
    if (!method.entry.continual) {
      learner->learn(pool_tasks(std::array<const Task*, 3>{tasks.data(), &tasks[1], &tasks[2]}), 0,
                     Key(), recorder);
    }
    for (int index = 0; method.entry.continual && index < 3; ++index)
      learner->learn(tasks.at(index), index, Key(index), recorder);
  }

  /// Of every task, end to end.
  [[nodiscard]] std::vector<float> logits_from(State tensors) const {
    Workspace workspace(HardwareOptions{}.instruction_set());
    workspace.table = Workshop::corpus().table;
    Weights weights{std::move(tensors), {2, 2, 3}, workspace.table.width};
    const auto classifier = method.classifier(weights, workshop.settings);
    std::vector<float> all;
    for (int index = 0; index < 3; ++index)
      std::ranges::copy(classifier->logits(index, tasks.at(index).dev, workspace).values,
                        std::back_inserter(all));
    return all;
  }

  const GruMethod& method = *find_gru_method(GetParam());
  Workshop workshop{{"train.max_epochs=2", "lsc.negation=true"}};
  std::unique_ptr<Learner> learner = workshop.learner(GetParam());
  std::array<Task, 3> tasks;
};

TEST_P(Classifiers, GiveTheLearnersLogitsAndRefuseAnyTensorOfAnotherSizeThatTheyRead) {
  std::vector<float> expected;
  for (int index = 0; index < 3; ++index)
    std::ranges::copy(learner->predict(index, tasks.at(index).dev).values,
                      std::back_inserter(expected));
  const State tensors = learner->save().group(tensors_group);
  const std::vector<float> found = logits_from(tensors);
  EXPECT_TRUE(test::close(found, expected, 2e-6));

  int refused = 0;
  for (const auto& [path, value] : tensors.entries()) {
    if (!std::holds_alternative<Array<float>>(value)) continue;
    State damaged = tensors;
    damaged.set(path, Array<float>{{1, 7, 1}, std::vector<float>(7)});
    try {
      EXPECT_EQ(logits_from(damaged), found) << path;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GE(refused, 6);
}

INSTANTIATE_TEST_SUITE_P(, Classifiers, testing::ValuesIn(test::word_methods()), [](auto method) {
  std::ranges::replace(method.param, '-', '_');
  return method.param;
});

}  // namespace
}  // namespace kan
