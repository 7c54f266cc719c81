#include "emulation/emulated_gru.hpp"
#include "gru/torch/engine.hpp"
#include "gru/torch/reference_gru.hpp"
#include "kernels/cpu_gru.hpp"
#include "support/host_queue.hpp"
#include "support/oracle.hpp"
#include "support/workshop.hpp"

namespace kan {
namespace {

using test::close;

TEST(GruAgainstLibTorch, EveryKernelMatchesInDoublePrecision) {
  ThreadPool pool(2);
  std::map<std::string, std::unique_ptr<Gru>> kernels;
  for (const std::string& set : instruction_sets()) kernels[set] = make_cpu_gru(pool, set);
  kernels["the GPU's, on the host"] = std::make_unique<GraphedGru<test::HostQueue>>();
  kernels["the reference"] = make_reference_gru(at::kCPU);
  for (const test::GruCase& spec : test::gru_cases()) {
    const test::GruProblem problem(spec);
    const test::GruResult expected = test::expected_result(problem);
    for (const auto& [name, gru] : kernels) {
      SCOPED_TRACE(fmt::format("{}, {} by {}", name, spec.input, spec.hidden));
      // bfloat16 keeps 8 bits, which can carry a value across a jump in the leaky clip's slope.
      const bool rounds = name == "bf16";
      const double tolerance = rounds ? 2e-2 : test::float_tolerance;
      EXPECT_TRUE(close(problem.predict(*gru), expected[0], tolerance));
      if (rounds && spec.activation == Activation::leaky_clip) continue;
      EXPECT_TRUE(close(problem.solve(*gru), expected, tolerance));
    }
  }
}

/// The CPU's GRU, with a fault in what it leaves behind.
struct FaultyGru final : Gru {
  using Fault = std::function<void(const GruTensors<float>& gradients, int pass)>;

  explicit FaultyGru(Fault given) : fault(std::move(given)) {}
  void forward(const GruCall& call, float* output) override { sound->forward(call, output); }
  void backward(const float* output_gradient, const GruTensors<float>& gradients) override {
    sound->backward(output_gradient, gradients);
    fault(gradients, ++passes);
  }

  ThreadPool pool{1};
  std::unique_ptr<Gru> sound = make_cpu_gru(pool, instruction_sets().front());
  Fault fault;
  int passes = 0;
};

std::string mismatch_of(Gru&& gru, bool rounds) {  // NOLINT(*-param-not-moved)
  test::GuardedMemory memory;
  return find_mismatch(gru, rounds, {{12, 20}, 40, 50}, memory);
}

TEST(StartUpCheck, PassesSoundKernels) {
  EXPECT_EQ(mismatch_of(GraphedGru<test::HostQueue>(), false), "");
  test::GuardedMemory memory;
  EXPECT_EQ(find_mismatch(*make_cpu_step_kernels(), {{12, 20}, 40, 50}, memory), "");
}

TEST(StartUpCheck, FindsOneWrongValueALateFaultAndARace) {
  const auto with = [](const FaultyGru::Fault& fault) {
    return mismatch_of(FaultyGru(fault), true);
  };
  EXPECT_THAT(with([](auto& gradients, int) { gradients.bias_hh[3] = NAN; }),
              testing::HasSubstr("bias_hh is off"));
  EXPECT_THAT(
      with([](auto& gradients, int pass) { gradients.weight_hh[1100] *= pass < 3 ? 1 : -1; }),
      testing::HasSubstr("weight_hh is off"));
  EXPECT_THAT(
      with([](auto& gradients, int pass) { gradients.bias_ih[45] += pass == 4 ? 1e-7F : 0; }),
      testing::HasSubstr("does not repeat"));
}

TEST(StartUpCheck, FindsAGruThatForgetsAfterManySteps) {
  struct Forgetful final : Gru {
    void forward(const GruCall& call, float* output) override {
      sound.forward(call, output);
      if (call.output == GruOutput::all_states)
        std::fill_n(output + 49 * call.hidden, call.hidden, 0);
    }
    void backward(const float* given, const GruTensors<float>& gradients) override {
      sound.backward(given, gradients);
    }
    GraphedGru<test::HostQueue> sound;
  };
  EXPECT_THAT(mismatch_of(Forgetful(), true), testing::HasSubstr("the output is off"));
}

// With the reference every step goes through autograd, so this checks the fused step too.
TEST(ReferenceGru, TrainsAsTheFusedStepDoes) {
  for (const auto& [method, setting] : {std::pair{"kan", "kan.protect_rows=true"},
                                        {"kan", "kan.protect_rows=false"},
                                        {"kan", "kan.shared_head=true"},
                                        {"kan", "kan.compensate=true"},
                                        {"one", "train.dropout=0"},
                                        {"ewc", "train.dropout=0.5"}}) {
    EXPECT_TRUE(
        close(test::logits_after_two_tasks(test::Workshop({setting, "run.gru=reference"}), method),
              test::logits_after_two_tasks(test::Workshop({setting}), method), 1e-3))
        << method << ", " << setting;
  }
}

TEST(Bf16, IsNeverTheAutomaticChoice) { EXPECT_NE(instruction_sets().front(), "bf16"); }

TEST(Engine, RunningOutOfMemorySaysWhatToDo) {
  const auto advice = test::refuses<Error>("out of memory", "run.runs_per_rank");
  EXPECT_THAT([] { explaining_failures([] { throw std::bad_alloc(); }); }, advice);
  EXPECT_THAT([] { explaining_failures([] { C10_THROW_ERROR(OutOfMemoryError, "full"); }); },
              advice);
}

}  // namespace
}  // namespace kan
