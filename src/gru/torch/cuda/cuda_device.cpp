// Training on a GPU. Each thread has a stream of its own, so that the runs which share a GPU
// overlap.
#include <ATen/Context.h>
#include <ATen/cuda/CUDAEvent.h>
#include <ATen/ops/_flash_attention_forward.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/cuda/CUDAStream.h>
#include <cuda_runtime_api.h>

#include <cstdlib>
#include <mutex>
#include <optional>

#include "base/installation.hpp"
#include "comm/cores.hpp"
#include "comm/gpus.hpp"
#include "comm/nccl_comm.hpp"
#include "comm/wait.hpp"
#include "encoder/torch/transformer.hpp"
#include "gru/gru_chooser.hpp"
#include "gru/torch/devices.hpp"
#include "gru/torch/engine.hpp"
#include "gru/torch/reference_gru.hpp"
#include "kernels/hardware.hpp"
#include "model/options.hpp"

namespace kan {
namespace {

struct Gpu {
  c10::DeviceIndex index = 0;
  std::string uuid;
  at::Tensor table;
  std::shared_ptr<GruChooser> chooser;  ///< null if only cuDNN is wanted
  bool has_sound_step_kernels = false;
  bool tf32 = false;
  double deadline = 0;

  [[nodiscard]] at::Device device() const { return {at::kCUDA, index}; }
};

/// Binds the calling thread to the GPU, and returns the thread's stream. LibTorch queues on that
/// whichever engine it works for, so all of a thread's engines, their kernels and NCCL must too.
c10::cuda::CUDAStream bind_thread(const Gpu& gpu) {
  C10_CUDA_CHECK(cudaSetDevice(gpu.index));
  if (c10::cuda::getCurrentCUDAStream() == c10::cuda::getDefaultCUDAStream()) {
    c10::cuda::setCurrentCUDAStream(c10::cuda::getStreamFromPool());
  }
  return c10::cuda::getCurrentCUDAStream();
}

Fusion cuda_fusion() {
  const auto attend = [](const at::Tensor& queries, const at::Tensor& keys,
                         const at::Tensor& values, const PackedTexts& texts) {
    return std::get<0>(at::_flash_attention_forward(
        queries, keys, values, texts.bounds, texts.bounds, texts.longest, texts.longest,
        /*dropout_p=*/0, /*is_causal=*/false, /*return_debug_mask=*/false));
  };
  return {attend, [](const AddNorm& call) {
            launch_add_norm(call, c10::cuda::getCurrentCUDAStream().stream());
          }};
}

struct SideLane {
  SideLane(Comm& group, double deadline)
      : nccl(make_nccl_calls(stream.stream()), group, deadline) {}

  c10::cuda::CUDAStream stream = c10::cuda::getStreamFromPool(/*isHighPriority=*/true);
  NcclComm nccl;
};

class CudaEngine final : public Engine {
 public:
  CudaEngine(const Gpu& gpu, Comm& group)
      : Engine(gpu.table, group), gpu_(gpu), stream_(bind_thread(gpu)) {
    if (gpu.has_sound_step_kernels) step_kernels_ = make_cuda_step_kernels(stream_.stream());
    if (group.size() == 1) return;
    require_distinct_gpus(group, gpu.uuid);
    nccl_.emplace(make_nccl_calls(stream_.stream()), group, gpu.deadline);
  }

  void sum(const at::Tensor& values) override {
    if (!nccl_) return;
    nccl_->sum({values.data_ptr<float>(), static_cast<std::size_t>(values.numel())});
  }

  // On a stream and a communicator of their own, or they would only queue behind the work.
  void start_sum(const at::Tensor& values) override {
    if (!nccl_) return;
    if (!side_) side_ = std::make_unique<SideLane>(group(), gpu_.deadline);
    at::cuda::CUDAEvent written;
    written.record(stream_);
    written.block(side_->stream);
    side_->nccl.sum({values.data_ptr<float>(), static_cast<std::size_t>(values.numel())});
  }

  void finish_sums() override {
    if (!side_) return;
    at::cuda::CUDAEvent summed;
    summed.record(side_->stream);
    side_->nccl.await([&] { return summed.query(); }, side_->nccl.sums());
    summed.block(stream_);
  }

  /// The same for doubles on the host, which go to the GPU and back.
  void sum_doubles(std::span<double> values) {
    const at::Tensor host = at::from_blob(values.data(), {std::ssize(values)}, at::kDouble);
    const at::Tensor copy = upload(host);
    if (!nccl_) return;
    nccl_->sum_doubles({copy.data_ptr<double>(), values.size()});
    host.copy_(download(copy)());
  }

  // Through pinned memory, since any other copy waits for the stream.
  at::Tensor upload(const at::Tensor& host) override {
    if (host.numel() == 0) return at::empty(host.sizes(), host.options().device(gpu_.device()));
    return host.pin_memory().to(gpu_.device(), /*non_blocking=*/true);
  }

  Download download(const at::Tensor& values) override {
    at::Tensor host = at::empty(values.sizes(), at::dtype(values.dtype()).pinned_memory(true));
    host.copy_(values.detach(), /*non_blocking=*/true);
    return [host, wait = mark()] {
      wait();
      return host;
    };
  }

  StepKernels* step_kernels() override { return step_kernels_.get(); }

  std::string gru_name(const GruShape& shape) override {
    if (const auto kind = own_gru(shape)) return std::string(name_of(*kind));
    return gpu_.tf32 ? "cuda-libtorch-tf32" : "cuda-libtorch-fp32";
  }

 private:
  /// Returns a wait, with the deadline, for all that is in the stream now.
  std::function<void()> mark() {
    TORCH_CHECK(c10::cuda::getCurrentCUDAStream() == stream_, "an engine has left its thread");
    auto event = std::make_shared<at::cuda::CUDAEvent>();
    event->record(stream_);
    return [this, event, sums = nccl_ ? nccl_->sums() : 0] {
      const auto done = [&] { return event->query(); };
      nccl_ ? nccl_->await(done, sums) : wait_until(done, gpu_.deadline, "the GPU's work");
    };
  }

  [[nodiscard]] std::optional<CudaGru> own_gru(const GruShape& shape) const {
    return gpu_.chooser ? gpu_.chooser->choose(shape) : std::nullopt;
  }

  std::unique_ptr<Gru> make_gru(const GruShape& shape) override {
    const auto kind = own_gru(shape);
    return kind ? make_cuda_gru(*kind, stream_.stream()) : make_reference_gru(gpu_.device());
  }

  Gpu gpu_;
  c10::cuda::CUDAStream stream_;
  std::optional<NcclComm> nccl_;
  std::unique_ptr<SideLane> side_;
  std::unique_ptr<StepKernels> step_kernels_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(const Settings& settings, Comm& world)
      : hidden_(settings.get<TrainingOptions>().hidden),
        hardware_(settings.get<HardwareOptions>()),
        ranks_(world.size()) {
    const int local_rank = rank_on_host(world);
    together(world, [&] {
      gpu_.index = static_cast<c10::DeviceIndex>(local_rank % c10::cuda::device_count());
      cudaDeviceProp properties{};
      C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, gpu_.index));
      gpu_.uuid.assign(properties.uuid.bytes, sizeof properties.uuid.bytes);
      name_ = properties.name;
      compute_major_ = properties.major;
    });
    spare_ranks_ = ranks_on_taken_gpus(world.gather(gpu_.uuid));
    gpu_.deadline = settings.get<JobOptions>().deadline_seconds;
    gpu_.tf32 = hardware_.tf32;
    // As in PyTorch, LibTorch's matrix multiplications keep all their bits.
    at::globalContext().setAllowTF32CuBLAS(false);
    at::globalContext().setAllowTF32CuDNN(gpu_.tf32);
    if (hardware_.gru == KernelKind::reference) return;
    gpu_.chooser = std::make_shared<GruChooser>(GruChooser::Circumstances{
        .gpu = gpu_.index,
        .compute_major = compute_major_,
        .rounds = gpu_.tf32,
        .batch_size = settings.get<TrainingOptions>().batch_size,
        .max_tokens = settings.get<TextOptions>().max_tokens,
        // Two checks may hang in turn, and the other ranks must not give up meanwhile.
        .seconds = std::min(gpu_.deadline / 3, 120.0),
        .checker = installed_file("libexec/kan_dist/check_kernels")});
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("CUDA ({} x {})", ranks_ - std::ssize(spare_ranks_), name_);
  }

  void advise(Resources& resources) const override {
    // A step lasts as long as its longest review. Sharding does not shorten that and adds an
    // all-reduce, whereas other runs use the multiprocessors that one leaves idle.
    resources.sharding_overhead = 1.2;
    if (resources.runs_per_rank == 0) resources.runs_per_rank = 10;
    // Processes take turns on a GPU, so a second one would only slow the first.
    if (resources.group_size <= 1) resources.spare_ranks = spare_ranks_;
  }

  std::shared_ptr<Engine> open(const EmbeddingTable& table, Comm& group) override {
    return explaining_failures([&] {
      const std::scoped_lock lock(mutex_);
      if (!gpu_.table.defined() || table.values.data() != uploaded_) prepare(table);
      return std::make_shared<CudaEngine>(gpu_, group);
    });
  }

  [[nodiscard]] Precision encoder_precision() const override {
    return hardware_.precision_or(Precision::bf16);
  }

  EncodingTeam encoding_team(Comm& world) override {
    return explaining_failures([&] {
      bind_thread(gpu_);
      // cuDNN's attention compiles a kernel for each shape, and every batch has another.
      at::globalContext().setSDPUseCuDNN(false);
      TorchPlace place{gpu_.device(), name_, [gpu = Gpu{gpu_.index}] { bind_thread(gpu); }};
      // FlashAttention needs compute capability 8.0.
      if (hardware_.encoder == KernelKind::fused && compute_major_ >= 8)
        place.fusion = cuda_fusion();
      EncodingTeam team{world, torch_backend(place, encoder_precision()),
                        [&world](std::span<double> values) { world.sum_doubles(values); }};
      team.backend.threads = hardware_.threads_to_feed_a_gpu(default_threads(world));
      // NCCL refuses ranks that share a GPU.
      if (world.size() == 1 || !spare_ranks_.empty()) return team;
      team.sum = [engine = std::make_shared<CudaEngine>(gpu_, world)](std::span<double> values) {
        explaining_failures([&] { engine->sum_doubles(values); });
      };
      return team;
    });
  }

 private:
  /// Checks our kernels, and uploads the vectors that all the GPU's engines share.
  void prepare(const EmbeddingTable& table) {
    // The check comes first, since a GPU in exclusive mode admits one process at a time. A table
    // with only the unknown word serves a model that may have no GRU.
    gpu_.has_sound_step_kernels = gpu_.chooser && table.rows() > 1 &&
                                  gpu_.chooser->choose({table.width, hidden_}).has_value();
    const c10::cuda::CUDAStream stream = bind_thread(gpu_);
    gpu_.table = view_of(table).to(gpu_.device());
    stream.synchronize();
    uploaded_ = table.values.data();
  }

  int hidden_;
  HardwareOptions hardware_;
  int ranks_;
  int compute_major_ = 0;
  std::string name_;
  std::vector<int> spare_ranks_;
  Gpu gpu_;
  const float* uploaded_ = nullptr;  ///< the host's copy of the GPU's table
  std::mutex mutex_;
};

}  // namespace

void prepare_cuda_environment() {
  // With the default of eight hardware queues, ten streams would wait for each other.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
  // These two make NCCL's sums and cuDNN's GRU repeat their bits.
  setenv("NCCL_NVLS_ENABLE", "0", 0);
  setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", 0);
}

std::string find_cuda_obstacle() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count > 0 ? "" : "no GPU is visible";
  cudaGetLastError();
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return driver == 0 ? "there is no NVIDIA driver" : cudaGetErrorString(status);
}

std::unique_ptr<Device> make_cuda_device(const Settings& settings, Comm& world) {
  return std::make_unique<CudaDevice>(settings, world);
}

}  // namespace kan
