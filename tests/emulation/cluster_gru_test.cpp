// The GPU's GRU, from its own source, on the emulator.
#include <cstdlib>

#include "emulation/emulated_gru.hpp"
#include "emulation/emulator.hpp"
#include "experiment/plan.hpp"
#include "gru/torch/stepper.hpp"
#include "support/oracle.hpp"
#include "support/workshop.hpp"

namespace kan {
namespace {

using test::close;
using test::GruCase;
using test::GruProblem;
using test::GruResult;

GruResult solve(Gru& gru, const GruProblem& problem) {
  test::GuardedMemory memory;
  return problem.solve(gru, memory);
}

void expect_double_precision(const GruCase& spec, float gradient_scale = 1) {
  SCOPED_TRACE(fmt::format("{} by {}, scale {}", spec.input, spec.hidden, gradient_scale));
  GruProblem problem(spec);
  for (float& value : problem.output_gradient) value *= gradient_scale;
  EXPECT_TRUE(test::close_in_ten_bits(solve(*test::make_emulated_gru(), problem),
                                      test::expected_result(problem), spec.activation));
}

TEST(EmulatedGru, MatchesLibTorchInDoublePrecision) {
  for (const GruCase& spec : test::gru_cases()) expect_double_precision(spec);
}

TEST(EmulatedGru, HasAKernelForEverySizeOfCluster) {
  for (const int hidden : {128, 129, 256, 320, 321, 447, 512})
    expect_double_precision({64, hidden, {5, 1, 3}, GruOutput::all_states, 0.2F, true});
  EXPECT_THROW(solve(*test::make_emulated_gru(), GruProblem({1, 513, {1}})), std::length_error);
}

TEST(EmulatedGru, TakesMoreSequencesThanOneLaunchHolds) {
  std::vector<int> lengths(300, 1);
  for (std::size_t i = 0; i < lengths.size(); i += 7) lengths[i] = 3;
  expect_double_precision({63, 9, lengths});
}

TEST(EmulatedGru, KeepsGradientsOfAnySizeInsideFp16) {
  for (const float scale : {0.0F, 1e-20F, 1e-9F, 1e4F, 1e20F})
    expect_double_precision({8, 20, {40, 2}}, scale);
}

TEST(EmulatedGru, RepeatsItsBitsInAnyOrderOfThreads) {
  const GruProblem problem({20, 150, {30, 4, 11}});
  const auto gru = test::make_emulated_gru();
  const GruResult first = solve(*gru, problem);
  for (int again = 0; again < 3; ++again) EXPECT_TRUE(solve(*gru, problem) == first);
  EXPECT_EQ(problem.predict(*gru), first[0]);
}

TEST(EmulatedGru, PassesOnAGradientThatIsNotANumber) {
  GruProblem problem({4, 5, {3}});
  problem.output_gradient[2] = NAN;
  EXPECT_THAT(solve(*test::make_emulated_gru(), problem)[2], testing::Contains(testing::IsNan()));
}

TEST(EmulatedGru, TrapsWhenAStoreIsLostAndDoesNotHang) {
  test::lose_next_store();
  EXPECT_THAT([] { solve(*test::make_emulated_gru(), GruProblem({4, 5, {3}})); },
              test::refuses<std::runtime_error>("trapped"));
}

TEST(EmulatedGru, PassesTheStartUpCheck) {
  for (const Activation activation : {Activation::tanh, Activation::leaky_clip}) {
    test::GuardedMemory memory;
    EXPECT_EQ(
        find_mismatch(*test::make_emulated_gru(), true, {{30, 100, activation}, 17, 60}, memory),
        "");
  }
}

class EmulatedEngine final : public Engine {
 public:
  using Engine::Engine;

  void sum(const at::Tensor& /*values*/) override {}
  void start_sum(const at::Tensor& /*values*/) override {}
  void finish_sums() override {}
  at::Tensor upload(const at::Tensor& host) override { return host; }
  Download download(const at::Tensor& values) override {
    return [copy = values.detach().clone()] { return copy; };
  }
  StepKernels* step_kernels() override { return step_kernels_.get(); }
  std::string gru_name(const GruShape& /*shape*/) override { return "emulated"; }

 private:
  std::unique_ptr<Gru> make_gru(const GruShape& /*shape*/) override {
    return test::make_emulated_gru();
  }

  std::unique_ptr<StepKernels> step_kernels_ = make_cpu_step_kernels();
};

/// The losses of the first steps of AC and then of MCL, on a second task.
std::vector<float> kan_losses(Engine& engine, const Task& task, const Settings& settings) {
  const auto options = settings.get<TrainingOptions>();
  const auto method = find_neural_method("kan")(settings);
  Tensors tensors(engine);
  for (const int index : {0, 1})
    method->begin_task(tensors,
                       {index, task, static_cast<int>(engine.table().size(1)), Key(index)});
  const auto batches =
      make_batches(engine, task.train, shard_epoch(task.train, Key(), options.batch_size, 0, 1),
                   options.dropout);
  std::vector<float> losses;
  for (const Phase& phase : method->phases(tensors, 1)) {
    Tensors moments(engine);
    Stepper stepper(engine, tensors, phase, moments, options.learning_rate, 0);
    for (const Batch& batch : std::span(batches).first(4)) {
      losses.push_back(static_cast<float>(stepper.sum_gradients(batch, {})().loss));
      stepper.update();
    }
    if (phase.finish) phase.finish();
  }
  return losses;
}

// KAN_EMULATED_CONFIG may name a config file with real data, which docs/development/gpu.md shows.
TEST(EmulatedGru, TrainsKanWithTheLossesOfTheCpu) {
  const test::Workshop workshop({"train.batch_size=20"});
  Settings settings = workshop.settings;
  Corpus corpus = test::Workshop::corpus();
  const char* const config = std::getenv("KAN_EMULATED_CONFIG");
  if (config != nullptr) {
    settings = default_settings();
    settings.load_toml(read_file(config), config);
    const auto text = settings.get<TextOptions>();
    corpus = TaskOrders(settings).load(settings, text);
    const auto options = settings.get<TrainingOptions>();
    const int width = corpus.table.width;
    for (const GruShape& shape : {GruShape{width, options.hidden},
                                  {width, options.hidden * 5 / 3, Activation::leaky_clip}}) {
      test::GuardedMemory memory;
      EXPECT_EQ(find_mismatch(*test::make_emulated_gru(), true,
                              {shape, options.batch_size, text.max_tokens}, memory),
                "");
    }
  }
  const Task& task = corpus.tasks.begin()->second;
  EmulatedEngine emulated(view_of(corpus.table), *workshop.alone);
  const std::vector<float> found = kan_losses(emulated, task, settings);
  const std::vector<float> expected =
      kan_losses(*workshop.device->open(corpus.table, *workshop.alone), task, settings);
  EXPECT_TRUE(close(found, expected, 1e-3));
  EXPECT_NE(found, expected) << "the emulated GRU was not used";
  for (std::size_t step = 0; config != nullptr && step < found.size(); ++step)
    fmt::print("emulated {:.6f}, CPU {:.6f}\n", found[step], expected[step]);
}

}  // namespace
}  // namespace kan
