// These need a GPU, and are skipped without one. cluster/gpu-check.sh runs them.
#include <ATen/ops/from_blob.h>

#include <cstring>
#include <future>

#include "gru/torch/devices.hpp"
#include "gru/torch/engine.hpp"
#include "papers/domains/domain_model.hpp"
#include "papers/domains/torch/doc_training.hpp"
#include "support/oracle.hpp"
#include "support/random_transformer.hpp"
#include "support/workshop.hpp"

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

TEST_F(Gpu, EachEngineHasTheVectorsThatItWasOpenedWith) {
  const Workshop workshop({"run.device=cuda"});
  const auto alone = make_local_comm();
  const EmbeddingTable other{1, {0}};
  EXPECT_EQ(workshop.device->open(other, *alone)->table().size(0), 1);
  EXPECT_EQ(workshop.device->open(Workshop::corpus().table, *alone)->table().size(0),
            Workshop::corpus().table.rows());
}

TEST_F(Gpu, OurGrusPassTheirStartUpChecks) {
  for (const std::string rounds : {"true", "false"}) {
    const Workshop workshop({"run.device=cuda", "run.tf32=" + rounds});
    testing::internal::CaptureStderr();
    for (const GruShape& shape : {GruShape{300, 300}, {300, 500, Activation::leaky_clip}})
      workshop.engine->borrow_gru(shape);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::Not(testing::HasSubstr("failed")));
  }
}

TEST_F(Gpu, CudnnMatchesLibTorchInDoublePrecision) {
  struct EngineMemory final : DeviceMemory {
    void* upload(const void* host, std::size_t bytes) override {
      const auto size = static_cast<std::int64_t>(bytes);
      const at::Tensor view = at::from_blob(const_cast<void*>(host), {size}, at::kByte);
      at::Tensor copy = engine->upload(view);
      return kept.emplace(copy.data_ptr(), copy).first->second.data_ptr();
    }
    void download(void* host, const void* device, std::size_t bytes) override {
      std::memcpy(host, engine->download(kept.at(device))().data_ptr(), bytes);
    }

    Engine* engine = nullptr;
    std::map<const void*, at::Tensor> kept;
  };
  const Workshop workshop({"run.device=cuda", "run.gru=reference", "run.tf32=false"});
  EngineMemory memory;
  memory.engine = workshop.engine.get();
  for (const test::GruCase& spec : test::gru_cases()) {
    SCOPED_TRACE(fmt::format("{} by {}", spec.input, spec.hidden));
    const test::GruProblem problem(spec);
    EXPECT_TRUE(close(problem.solve(*workshop.engine->borrow_gru({}), memory),
                      test::expected_result(problem)));
  }
}

// Adam turns the rounding of a gradient near zero into a whole step, so ten bits drift further.
TEST_F(Gpu, EveryMethodTrainsAsOnTheCpu) {
  const Workshop exact({"run.device=cuda", "run.tf32=false"});
  const Workshop rounding({"run.device=cuda"});
  for (const std::string& method : test::continual_methods()) {
    const std::vector<float> expected = logits_after_two_tasks(Workshop(), method);
    EXPECT_TRUE(close(logits_after_two_tasks(exact, method), expected, 2e-3)) << method;
    EXPECT_TRUE(close(logits_after_two_tasks(rounding, method), expected, 5e-2)) << method;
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
  EXPECT_TRUE(
      close(logits(Workshop({"run.device=cuda", "run.tf32=false"})), logits(Workshop()), 2e-3));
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
  EXPECT_TRUE(
      close(logits(Workshop({"run.device=cuda", "run.tf32=false"})), logits(Workshop()), 2e-3));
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
  const Workshop gpu({"run.device=cuda", "run.tf32=false"});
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
    const auto transformer = team.backend.make(weights, pool);
    EXPECT_LT(weights.error_of(*transformer), allowed) << precision;
    EXPECT_THAT(transformer->describe(), testing::AnyOf(testing::EndsWith("(fp32, LibTorch)"),
                                                        testing::EndsWith("(bf16, fused)")));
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
      Workshop({"run.device=cuda", "run.tf32=false", "run.deadline_seconds=90"}, &test::world()),
      "kan");
  EXPECT_TRUE(close(logits, logits_after_two_tasks(Workshop(), "kan"), 2e-3));
}

}  // namespace
}  // namespace kan
