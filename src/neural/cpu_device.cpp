#include <algorithm>

#include "kan/core/text.hpp"
#include "kan/kernels/cpu_gru.hpp"
#include "neural/devices.hpp"
#include "neural/engine.hpp"
#include "neural/reference_gru.hpp"

namespace kan {
namespace {

struct CpuChoice {
  int threads;
  std::string instruction_set;
  bool fused;
};

class CpuEngine final : public Engine {
 public:
  CpuEngine(const EmbeddingTable& table, Comm& group, CpuChoice choice)
      : Engine(view_of(table), group), choice_(std::move(choice)), pool_(choice_.threads) {}

  void sum(const at::Tensor& values) override {
    group().sum({values.data_ptr<float>(), static_cast<std::size_t>(values.numel())});
  }

  at::Tensor upload(const at::Tensor& host) override { return host; }

  Download download(const at::Tensor& values) override {
    return [copy = values.detach().clone()] { return copy; };
  }

 private:
  std::unique_ptr<Gru> make_gru() override {
    return choice_.fused ? make_cpu_gru(pool_, choice_.instruction_set)
                         : make_reference_gru(at::kCPU);
  }

  CpuChoice choice_;
  ThreadPool pool_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(CpuChoice choice) : choice_(std::move(choice)) {}

  [[nodiscard]] std::string describe() const override {
    if (!choice_.fused) return "the CPU (LibTorch's GRU, 1 thread a rank)";
    return fmt::format("the CPU ({}, {} a rank)", choice_.instruction_set,
                       count_of(choice_.threads, "thread"));
  }
  [[nodiscard]] int threads() const override { return choice_.threads; }

  std::shared_ptr<Engine> open(const EmbeddingTable& table, Comm& group) override {
    return std::make_shared<CpuEngine>(table, group, choice_);
  }

 private:
  CpuChoice choice_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(const Settings& settings, int share_of_cores) {
  const Names available = instruction_sets();
  const std::string& wanted = settings.text("run.simd");
  if (wanted != "auto" && std::ranges::count(available, wanted) == 0) {
    throw InputError("this processor cannot run {} code; set run.simd to auto", wanted);
  }
  const int threads = settings.integer("run.threads");
  const int share =
      std::max(1, share_of_cores / std::max(1, settings.integer("run.runs_per_rank")));
  return std::make_unique<CpuDevice>(CpuChoice{threads > 0 ? threads : share,
                                               wanted == "auto" ? available[0] : wanted,
                                               settings.text("run.gru") == "fused"});
}

}  // namespace kan
