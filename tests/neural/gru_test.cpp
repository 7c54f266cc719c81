#include "kan/kernels/cpu_gru.hpp"
#include "neural/oracle.hpp"

namespace kan {
namespace {

TEST(GruAgainstLibTorch, EveryInstructionSetMatchesInDoublePrecision) {
  ThreadPool pool(2);
  for (const test::GruCase& spec : test::gru_cases()) {
    const test::GruProblem problem(spec);
    const test::GruResult expected = test::expected_result(problem);
    for (const std::string& set : instruction_sets()) {
      EXPECT_TRUE(test::close(problem.solve(*make_cpu_gru(pool, set)), expected))
          << set << ", " << spec.input << " by " << spec.hidden
          << (spec.activation == Activation::tanh ? ", tanh" : ", leaky clip");
    }
  }
}

}  // namespace
}  // namespace kan
