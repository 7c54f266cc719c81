#pragma once

#include <cstdint>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/settings.hpp"
#include "kernels/cpu_gru.hpp"
#include "kernels/transformer.hpp"

namespace kan {

enum class DeviceKind : std::uint8_t { automatic, cpu, cuda };
enum class KernelKind : std::uint8_t { fused, reference };

struct HardwareOptions : OptionGroup {
  DeviceKind device = choice<DeviceKind>("run.device", "auto takes the GPUs if every rank has one",
                                         {"auto", "cpu", "cuda"});
  KernelKind gru = choice<KernelKind>("run.gru", "our kernel, or LibTorch's as the reference",
                                      {"fused", "reference"});
  bool tf32 = flag("run.tf32", true,
                   "on a GPU, round a GRU's operands to ten bits, as cuDNN does; false keeps fp32");
  int threads = integer("run.threads", 0, "CPU threads for each rank; 0 for its share of the cores",
                        {0, 1024});
  std::string simd = text(
      "run.simd", "auto",
      "the CPU kernel's instruction set; auto takes the widest; bf16 trades precision for speed",
      {"auto", "avx512", "avx2", "baseline", "bf16"});
  Precision precision = choice<Precision>(
      "run.precision",
      "of an encoder's matrix multiplications; auto is int8 on a CPU and bf16 on a GPU",
      {precision_names.begin(), precision_names.end()});
  KernelKind encoder = choice<KernelKind>(
      "run.encoder", "our kernels, or LibTorch's as the reference", {"fused", "reference"});

  /// Throws InputError if this processor lacks the one that `simd` names.
  [[nodiscard]] std::string instruction_set() const {
    const Names available = instruction_sets();
    if (simd == "auto") return available.front();
    if (std::ranges::count(available, simd) > 0) return simd;
    throw InputError("this processor cannot run {} code; set run.simd to auto", simd);
  }

  /// For a process that shares its cores with no other rank.
  [[nodiscard]] int threads_alone() const {
    return threads > 0 ? threads : threads_for(static_cast<double>(allowed_cores().size()));
  }

  /// While one thread's batch runs, the others prepare theirs. More would only hold more memory.
  [[nodiscard]] int threads_to_feed_a_gpu(int cores) const {
    return threads > 0 ? threads : std::min(cores, 4);
  }

  [[nodiscard]] Precision precision_or(Precision usual) const {
    return precision == Precision::automatic ? usual : precision;
  }

  /// Our kernels, as these settings choose them.
  [[nodiscard]] MakeTransformer cpu_transformer() const {
    return [precision = precision, set = simd == "auto" ? simd : instruction_set()](
               const TransformerWeights& weights, ThreadPool& pool) {
      return make_cpu_transformer(weights, precision, set, pool);
    };
  }
};

}  // namespace kan
