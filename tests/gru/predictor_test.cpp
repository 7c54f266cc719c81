#include <cfenv>
#include <cmath>
#include <future>
#include <limits>

#include "base/random.hpp"
#include "gru/family.hpp"
#include "gru/vectors/synthetic.hpp"
#include "model/predictor.hpp"
#include "support/scratch.hpp"
#include "tables/task_source.hpp"

namespace kan {
namespace {

/// A model of the method one, with random weights: two tasks, each with a GRU of its own.
class Predicting : public testing::Test {
 protected:
  void SetUp() override {
    const auto vectors = synthetic_vectors();
    model.identity = {
        .id = {"one"}, .vectors_fingerprint = vectors->fingerprint(), .synthetic = true};
    for (const int task : {0, 1}) {
      model.identity.tasks.push_back({std::to_string(task), {"a", "b"}});
      model.lineage.updates.push_back({std::to_string(task)});
      for (const auto& [name, shape] :
           std::map<std::string, Shape>{{"kb/weight_ih_l0", {15, vectors->width()}},
                                        {"kb/weight_hh_l0", {15, 5}},
                                        {"kb/bias_ih_l0", {15}},
                                        {"kb/bias_hh_l0", {15}},
                                        {"head/weight", {2, 5}},
                                        {"head/bias", {2}}}) {
        Array<float> array{shape,
                           std::vector<float>(shape[0] * (shape.size() == 2 ? shape[1] : 1))};
        for (float& value : array.values) value = static_cast<float>(random.normal());
        model.learner.set("tensors/" + task_path(task, name), array);
      }
    }
    save_model(file, model);
    for (std::string& text : texts) {
      for (int i = random.below(40); i >= 0; --i)
        text += fmt::format("{} ", vectors->word(random.below(vectors->size())));
    }
  }

  [[nodiscard]] std::unique_ptr<const Predictor> open(int threads) const {
    Settings settings(options_of<DataOptions, HardwareOptions, TextOptions>());
    settings.set("run.threads", std::to_string(threads), "the test");
    settings.assign("run.device=cpu");
    return std::make_unique<Predictor>(model, file, *gru_methods().front().entry.family, settings);
  }

  static std::vector<double> shares(const std::vector<Answer>& answers) {
    std::vector<double> found(answers.size());
    std::ranges::transform(answers, found.begin(),
                           [](const Answer& one) { return one.probabilities[0]; });
    return found;
  }

  Random random{Key(5)};
  test::Scratch scratch;
  Path file = scratch / "model.h5";
  StoredModel model;
  Names texts = Names(300);
};

TEST_F(Predicting, AnAnswerDoesNotDependOnItsBatchOrOnTheCallersBesideIt) {
  std::array<std::vector<double>, 2> alone;
  for (const int task : {0, 1}) {
    const auto fresh = open(1);
    for (const std::string& text : texts)
      alone.at(task).push_back(shares(fresh->answer({task}, {&text, 1}))[0]);
  }
  ASSERT_NE(alone[0], alone[1]);

  const auto shared = open(3);
  std::array<std::future<void>, 4> callers;
  for (int caller = 0; caller < std::ssize(callers); ++caller) {
    callers.at(caller) = std::async(std::launch::async, [&, caller] {
      for (int round = caller; round < caller + 4; ++round)
        EXPECT_EQ(shares(shared->answer({round % 2}, texts)), alone.at(round % 2));
    });
  }
  EXPECT_THAT(shared->answer({0}, {}), testing::IsEmpty());
}

TEST_F(Predicting, TheCallersArithmeticKeepsItsDenormals) {
  std::async(std::launch::async, [&] {
    std::fesetenv(FE_DFL_ENV);
    std::ignore = open(2)->answer({0}, texts);
    const volatile float smallest = std::numeric_limits<float>::min();
    EXPECT_GT(smallest / 2, 0);
  }).get();
}

TEST_F(Predicting, AFailureOnAHelpersThreadReachesTheCaller) {
  model.learner.set("tensors/tasks/1/head/bias", Array<float>{{2}, {NAN, 0}});
  const auto predictor = open(3);
  EXPECT_THAT([&] { std::ignore = predictor->answer({1}, texts); },
              test::refuses("model.h5 is damaged", "not finite"));
  EXPECT_EQ(predictor->answer({0}, texts).size(), texts.size());
}

}  // namespace
}  // namespace kan
