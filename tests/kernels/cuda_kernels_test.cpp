// Our kernels on buffers of exact sizes, with none of LibTorch's on the GPU: compute-sanitizer runs
// this.
#include "kernels/cuda_kernels.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/layer_norm.h>

#include "gru/torch/devices.hpp"
#include "kernels/cuda/gpu_memory.hpp"
#include "support/oracle.hpp"

namespace kan {
namespace {

class GpuKernel : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string obstacle = find_cuda_obstacle(); !obstacle.empty())
      GTEST_SKIP() << obstacle;
  }

  static void expect_double_precision(CudaGru kind, const std::vector<test::GruCase>& cases) {
    GpuMemory memory;
    const auto gru = make_cuda_gru(kind, memory.stream());
    for (const test::GruCase& spec : cases) {
      SCOPED_TRACE(fmt::format("{}, {} by {}", name_of(kind), spec.input, spec.hidden));
      const test::GruProblem problem(spec);
      const test::GruResult expected = test::expected_result(problem);
      const test::GruResult first = problem.solve(*gru, memory);
      EXPECT_TRUE(kind == CudaGru::graphed_fp32
                      ? test::close(first, expected)
                      : test::close_in_ten_bits(first, expected, spec.activation));
      // GraphedGru now replays the graphs that it recorded.
      EXPECT_TRUE(problem.solve(*gru, memory) == first);
    }
  }
};

TEST_F(GpuKernel, TheGraphedGruMatchesLibTorchInDoublePrecision) {
  for (const CudaGru kind : {CudaGru::graphed_fp32, CudaGru::graphed_tf32})
    expect_double_precision(kind, test::gru_cases());
}

TEST_F(GpuKernel, TheClusterGruMatchesLibTorchInDoublePrecision) {
  int major = 0;
  GpuMemory::require(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  if (major < 9) {
    SUCCEED() << "this GPU has no clusters, so no run uses them";
    return;
  }
  std::vector<test::GruCase> cases = test::gru_cases();
  for (int hidden = 128; hidden <= most_cluster_units; hidden += 64)
    cases.push_back({64, hidden, {50, 1, 3}, GruOutput::all_states});
  expect_double_precision(CudaGru::cluster_fp16, cases);
}

TEST_F(GpuKernel, TheStepsKernelsMatchTheCpus) {
  GpuMemory memory;
  EXPECT_EQ(find_mismatch(*make_cuda_step_kernels(memory.stream()), {{300, 300}, 64, 240}, memory),
            "");
}

TEST_F(GpuKernel, AddNormMatchesLibTorchInDoublePrecision) {
  GpuMemory memory;
  constexpr std::int64_t rows = 7;
  for (const std::int64_t width : {8, 264, 1024}) {
    // The sums, the residual, the gain and the bias follow each other.
    const at::Tensor all =
        at::arange((2 * rows + 2) * width).sin().view({-1, width}).to(at::kBFloat16);
    const std::vector<at::Tensor> parts = all.split_with_sizes({rows, rows, 1, 1});
    const at::Tensor expected =
        at::layer_norm(parts[0].to(at::kDouble).add(parts[1]), {width}, parts[2][0].to(at::kDouble),
                       parts[3][0].to(at::kDouble), 1e-5);
    const auto upload = [&](std::size_t part) {
      return static_cast<AddNorm::Pack*>(
          memory.upload(parts[part].data_ptr(), parts[part].nbytes()));
    };
    const AddNorm call{
        rows, static_cast<std::size_t>(width), upload(0), upload(1), upload(2), upload(3), 1e-5F};
    launch_add_norm(call, memory.stream());
    memory.download(parts[0].data_ptr(), call.sums, parts[0].nbytes());
    EXPECT_TRUE(parts[0].to(at::kDouble).allclose(expected, 0x1p-8, 1e-5)) << width;
  }
}

}  // namespace
}  // namespace kan
