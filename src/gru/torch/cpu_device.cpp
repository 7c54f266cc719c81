#include <algorithm>

#include "base/text.hpp"
#include "encoder/torch/transformer.hpp"
#include "gru/torch/devices.hpp"
#include "gru/torch/engine.hpp"
#include "gru/torch/reference_gru.hpp"
#include "kernels/hardware.hpp"
#include "model/options.hpp"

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

  void start_sum(const at::Tensor& values) override {
    group().start_sum({values.data_ptr<float>(), static_cast<std::size_t>(values.numel())});
  }
  void finish_sums() override { group().finish_sums(); }

  at::Tensor upload(const at::Tensor& host) override { return host; }

  Download download(const at::Tensor& values) override {
    return [copy = values.detach().clone()] { return copy; };
  }

  StepKernels* step_kernels() override { return choice_.fused ? step_kernels_.get() : nullptr; }

  std::string gru_name(const GruShape& /*shape*/) override {
    return "cpu-" + (choice_.fused ? choice_.instruction_set : "libtorch");
  }

 private:
  std::unique_ptr<Gru> make_gru(const GruShape& /*shape*/) override {
    return choice_.fused ? make_cpu_gru(pool_, choice_.instruction_set)
                         : make_reference_gru(at::kCPU);
  }

  CpuChoice choice_;
  ThreadPool pool_;
  std::unique_ptr<StepKernels> step_kernels_ = make_cpu_step_kernels();
};

class CpuDevice final : public Device {
 public:
  CpuDevice(CpuChoice choice, HardwareOptions hardware)
      : choice_(std::move(choice)), hardware_(std::move(hardware)) {}

  [[nodiscard]] std::string describe() const override {
    if (!choice_.fused) return "the CPU (LibTorch's GRU, 1 thread a rank)";
    return fmt::format("the CPU ({}, {} a rank)", choice_.instruction_set,
                       count_of(choice_.threads, "thread"));
  }
  [[nodiscard]] int threads() const override { return choice_.threads; }

  std::shared_ptr<Engine> open(const EmbeddingTable& table, Comm& group) override {
    return std::make_shared<CpuEngine>(table, group, choice_);
  }

  [[nodiscard]] Precision encoder_precision() const override {
    return hardware_.precision_or(
        hardware_.encoder == KernelKind::reference ? Precision::fp32 : usual_cpu_precision());
  }

  EncodingTeam encoding_team(Comm& world) override {
    EncodingTeam team = make_cpu_team(hardware_, world);
    if (hardware_.encoder == KernelKind::reference)
      team.backend = torch_backend({}, encoder_precision());
    return team;
  }

 private:
  CpuChoice choice_;
  HardwareOptions hardware_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(const Settings& settings, int share_of_cores) {
  const auto hardware = settings.get<HardwareOptions>();
  const int share =
      std::max(1, share_of_cores / std::max(1, settings.get<JobOptions>().runs_per_rank));
  return std::make_unique<CpuDevice>(
      CpuChoice{hardware.threads > 0 ? hardware.threads : share, hardware.instruction_set(),
                hardware.gru == KernelKind::fused},
      hardware);
}

}  // namespace kan
