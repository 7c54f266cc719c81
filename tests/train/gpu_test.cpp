// These need a card, and are skipped without one. cluster/gpu-check.sh runs them.
#include <ATen/ops/from_blob.h>

#include <future>

#include "analysis/domains/domain_model.hpp"
#include "analysis/domains/train_doc.hpp"
#include "support/oracle.hpp"
#include "support/random_transformer.hpp"
#include "support/workshop.hpp"
#include "train/torch/devices.hpp"
#include "train/torch/engine.hpp"

namespace kan {
namespace {

using test::close;
using test::logits_after_two_tasks;
using test::Recorder;
using test::Workshop;

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string obstacle = find_cuda_obstacle(); !obstacle.empty())
      GTEST_SKIP() << obstacle;
  }
};

// First, so that the lanes start cold, as they do in training.
TEST_F(Gpu, RunsThatShareACardGiveTheBitsOfOneAlone) {
  const auto train = [](const Workshop& workshop) {
    const auto alone = make_local_comm();
    const auto learner = make_learner("kan", workshop.settings,
                                      workshop.device->open(Workshop::corpus().table, *alone));
    Recorder(*learner).learn(0);
    return learner->save().checksum();
  };
  const Workshop workshop({"run.device=cuda"});
  std::array<std::future<std::string>, 10> lanes;
  for (auto& lane : lanes) lane = std::async(std::launch::async, train, std::cref(workshop));
  for (const auto& lane : lanes) lane.wait();
  const std::string expected = std::async(std::launch::async, train, std::cref(workshop)).get();
  for (auto& lane : lanes) EXPECT_EQ(lane.get(), expected);
}

test::GruResult solve_on(Engine& engine, const test::GruProblem& problem) {
  std::vector<at::Tensor> kept;
  const auto place = [&]<typename Number>(const std::vector<Number>& host) {
    static_assert(sizeof(Number) == sizeof(float));
    const at::Tensor bits = at::from_blob(const_cast<Number*>(host.data()), {std::ssize(host)});
    return static_cast<Number*>(kept.emplace_back(engine.upload(bits)).data_ptr());
  };
  test::GruResult result = problem.blank_result();
  std::array<float*, 5> out{};
  std::ranges::transform(result, out.begin(), place);
  const auto gru = engine.borrow_gru();
  gru->forward(problem.call(true, place), out[0]);
  gru->backward(place(problem.output_gradient), {out[1], out[2], out[3], out[4]});
  for (std::size_t i = 0; i < 5; ++i) result.at(i) = test::floats_of(engine.download(kept[i])());
  return result;
}

TEST_F(Gpu, BothGrusMatchLibTorchInDoublePrecision) {
  for (const std::string kind : {"fused", "reference"}) {
    const Workshop workshop({"run.device=cuda", "run.gru=" + kind});
    ASSERT_EQ(workshop.device->describe().find("fused") != std::string::npos, kind == "fused")
        << "the start-up check failed";
    for (const test::GruCase& spec : test::gru_cases()) {
      SCOPED_TRACE(fmt::format("{}, {} by {}", kind, spec.input, spec.hidden));
      const test::GruProblem problem(spec);
      const test::GruResult first = solve_on(*workshop.engine, problem);
      EXPECT_TRUE(close(first, test::expected_result(problem)));
      // These replay the graphs that the first recorded.
      for (int again = 0; kind == "fused" && again < 2; ++again) {
        EXPECT_TRUE(solve_on(*workshop.engine, problem) == first);
      }
    }
  }
}

TEST_F(Gpu, EveryMethodTrainsAsOnTheCpu) {
  for (const std::string& method : test::continual_methods()) {
    EXPECT_TRUE(close(logits_after_two_tasks(Workshop({"run.device=cuda"}), method),
                      logits_after_two_tasks(Workshop(), method), 2e-3))
        << method;
  }
}

TEST_F(Gpu, JointTrainsAsOnTheCpu) {
  const auto logits = [](const Workshop& workshop) {
    const auto learner = workshop.learner("joint");
    Recorder recorder(*learner);
    learner->learn(pool_tasks(std::array{&Workshop::task(0), &Workshop::task(1)}), 0, Key(),
                   recorder);
    return learner->predict(1, Workshop::task(1).test).values;
  };
  EXPECT_TRUE(close(logits(Workshop({"run.device=cuda"})), logits(Workshop()), 2e-3));
}

TEST_F(Gpu, DocTrainsAsOnTheCpu) {
  const auto logits = [](const Workshop& workshop) {
    Settings settings = domain_settings();
    settings.load_toml("doc = { filters = 7, dense = 9 }\ntrain.max_epochs = 2", "test");
    const auto network = doc::make_network(settings, workshop.engine);
    const EmbeddingTable& table = Workshop::corpus().table;
    State start;
    start.set("tensors/embedding", Array<float>{{table.rows(), table.width}, table.values});
    network->load(start);
    Recorder(*network).learn(0);
    return network->predict(0, Workshop::task(0).test).values;
  };
  EXPECT_TRUE(close(logits(Workshop({"run.device=cuda"})), logits(Workshop()), 2e-3));
}

TEST_F(Gpu, TwoEnginesOnOneThreadEachGiveTheBitsOfOneAlone) {
  const Workshop first({"run.device=cuda"});
  const std::vector<float> alone = logits_after_two_tasks(first, "ncl");
  const Workshop second({"run.device=cuda"});
  EXPECT_EQ(logits_after_two_tasks(first, "ncl"), alone);
  EXPECT_EQ(logits_after_two_tasks(second, "ncl"), alone);
}

TEST_F(Gpu, CheckpointsMoveBetweenDevices) {
  const Workshop cpu;
  const Workshop gpu({"run.device=cuda"});
  const auto unbroken = cpu.learner("kan");
  Recorder(*unbroken).learn(0);
  for (const auto& [from, to] : {std::pair{&cpu, &gpu}, std::pair{&gpu, &cpu}}) {
    const auto stopped = from->learner("kan");
    Recorder recorder(*stopped);
    recorder.stop_at_step = 4;
    ASSERT_THROW(recorder.learn(0), Stopped);
    const auto resumed = to->learner("kan");
    resumed->load(recorder.checkpoints.back());
    EXPECT_TRUE(resumed->save() == recorder.checkpoints.back());
    Recorder(*resumed).learn(0);
    const Documents& documents = Workshop::task(0).test;
    EXPECT_TRUE(
        close(resumed->predict(0, documents).values, unbroken->predict(0, documents).values, 2e-3));
  }
}

TEST_F(Gpu, TheEncoderMatchesTheFormulas) {
  const test::RandomTransformer weights(64, 2, 128);
  ThreadPool pool(1);
  for (const auto& [precision, allowed] : {std::pair{"fp32", 1e-4}, {"bf16", 0.03}}) {
    const Workshop workshop({"run.device=cuda", fmt::format("run.precision={}", precision)});
    const auto alone = make_local_comm();
    const EncodingTeam team = workshop.device->encoding_team(*alone);
    EXPECT_LT(weights.error_of(*team.backend.make(weights, pool)), allowed) << precision;
  }
}

class GpuRanks : public Gpu {};

TEST_F(GpuRanks, NcclAddsTheSumsInDoublePrecision) {
  if (test::world().size() == 1) GTEST_SKIP() << "needs mpirun -np 2";
  const Workshop workshop({"run.device=cuda", "run.deadline_seconds=90"}, &test::world());
  std::vector<double> sums(1000, 1 + 0x1p-40);
  workshop.device->encoding_team(test::world()).sum(sums);
  EXPECT_THAT(sums, testing::Each(test::world().size() * (1 + 0x1p-40)));
}

TEST_F(GpuRanks, NcclGivesEveryRankTheSameBitsAndMatchesOneRank) {
  if (test::world().size() == 1) GTEST_SKIP() << "needs mpirun -np 2";
  const std::vector<float> logits = logits_after_two_tasks(
      Workshop({"run.device=cuda", "run.deadline_seconds=90"}, &test::world()), "kan");
  EXPECT_TRUE(close(logits, logits_after_two_tasks(Workshop(), "kan"), 2e-3));
}

}  // namespace
}  // namespace kan
