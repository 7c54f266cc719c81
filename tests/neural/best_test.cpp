// What the average teaches the working weights of the method best.
#include <cmath>

#include "neural/workshop.hpp"

namespace kan {
namespace {

using test::Recorder;
using test::Workshop;

// With steps of no size the working weights stay their own average, so both give these logits.
TEST(Best, TrainsOnAMixOfTheLabelAndTheAveragesAnswer) {
  const Workshop workshop({"best.distillation=0.6", "best.ngram_weight=0", "train.dropout=0",
                           "train.learning_rate=1e-12", "train.max_epochs=1"});
  const auto learner = workshop.learner("best");
  for (const auto& [task, trust] : {std::pair(0, 0.0), std::pair(1, 0.12), std::pair(2, 0.2)}) {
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

TEST(Best, DistillationHoldsTheWorkingWeightsBackFromTheSecondTaskOn) {
  const auto losses = [](const std::string& distillation) {
    const Workshop workshop({"best.distillation=" + distillation});
    const auto learner = workshop.learner("best");
    std::vector<double> last;
    for (const int task : {0, 1}) {
      Recorder recorder(*learner);
      recorder.learn(task);
      last.push_back(recorder.epochs.back().loss);
    }
    return last;
  };
  const std::vector<double> free = losses("0");
  const std::vector<double> taught = losses("1");
  EXPECT_EQ(taught[0], free[0]);
  EXPECT_GT(taught[1], free[1]);
}

}  // namespace
}  // namespace kan
