#include <omp.h>

#include <dnnl.hpp>
#include <map>
#include <mutex>

#include "kernels/cpu/byte_matrix.hpp"
#include "kernels/cpu/products.hpp"

namespace kan::cpu {
namespace {

using Type = dnnl::memory::data_type;
using Layout = dnnl::memory::format_tag;

/// Our threads each have a batch, so oneDNN must start none. The caller's OpenMP is put back.
class OnThisThread {
 public:
  OnThisThread() { omp_set_num_threads(1); }
  ~OnThisThread() { omp_set_num_threads(before_); }
  OnThisThread(const OnThisThread&) = delete;
  OnThisThread& operator=(const OnThisThread&) = delete;

 private:
  int before_ = omp_get_max_threads();
};

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

bool processor_has(dnnl::cpu_isa wanted) {
  const auto bits = static_cast<unsigned>(wanted);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
}

bool lacks_vnni() {
  return processor_has(dnnl::cpu_isa::sse41) && !processor_has(dnnl::cpu_isa::avx512_core_vnni) &&
         (processor_has(dnnl::cpu_isa::avx512_core) || !processor_has(dnnl::cpu_isa::avx2_vnni));
}

dnnl::memory::desc matrix(std::size_t rows, std::size_t columns, Type type, Layout layout) {
  return {{static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns)}, type, layout};
}

/// Weights packed once, and a kernel for each height of block.
class PackedMatrix {
 public:
  /// `weights` are [outputs, inputs].
  PackedMatrix(void* weights, std::size_t outputs, std::size_t inputs, Type type)
      : outputs_(outputs), inputs_(inputs), type_(type) {
    const OnThisThread alone;
    dnnl::memory plain(matrix(inputs, outputs, type, Layout::ba), engine(), weights);
    const auto layout =
        describe(tallest, matrix(inputs, outputs, type, Layout::any)).weights_desc();
    packed_ = {layout, engine(), room_.reserve(layout.get_size() / sizeof(float) + 1)};
    dnnl::stream stream(engine());
    dnnl::reorder(plain, packed_).execute(stream, plain, packed_);
    stream.wait();
  }

  void multiply(void* rows, std::size_t count, float* sums) const {
    const OnThisThread alone;
    thread_local Buffer scratch;
    dnnl::stream stream(engine());
    const std::size_t row_bytes = inputs_ * dnnl::memory::data_type_size(type_);
    for (std::size_t first = 0; first < count; first += tallest) {
      const std::size_t groups = (count - first + row_multiple - 1) / row_multiple;
      const Kernel& kernel = kernel_for(std::min(tallest, groups * row_multiple));
      const auto& plan = kernel.plan;
      float* const room = scratch.reserve(plan.scratchpad_desc().get_size() / sizeof(float) + 1);
      kernel.matmul.execute(
          stream, {{DNNL_ARG_SRC,
                    {plan.src_desc(), engine(), static_cast<char*>(rows) + first * row_bytes}},
                   {DNNL_ARG_WEIGHTS, packed_},
                   {DNNL_ARG_DST, {plan.dst_desc(), engine(), sums + first * outputs_}},
                   {DNNL_ARG_SCRATCHPAD, {plan.scratchpad_desc(), engine(), room}}});
    }
    stream.wait();
  }

 private:
  static constexpr std::size_t tallest = 192;

  struct Kernel {
    dnnl::matmul::primitive_desc plan;
    dnnl::matmul matmul;
  };

  [[nodiscard]] dnnl::matmul::primitive_desc describe(std::size_t rows,
                                                      const dnnl::memory::desc& weights) const {
    const bool bytes = type_ == Type::s8;
    // Threads can share a kernel only if each brings its scratch memory.
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return {engine(), matrix(rows, inputs_, bytes ? Type::u8 : type_, Layout::ab), weights,
            matrix(rows, outputs_, bytes ? Type::s32 : Type::f32, Layout::ab), attributes};
  }

  const Kernel& kernel_for(std::size_t rows) const {
    const std::scoped_lock lock(mutex_);
    if (!kernels_.contains(rows)) {
      const auto plan = describe(rows, packed_.get_desc());
      kernels_[rows] = {plan, dnnl::matmul(plan)};
    }
    return kernels_[rows];
  }

  std::size_t outputs_, inputs_;
  Type type_;
  Buffer room_;
  dnnl::memory packed_;
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, Kernel> kernels_;
};

template <typename Matrix>
class Int8Product final : public Product {
 public:
  Int8Product(Affine layer, const TransformerSimd& simd)
      : simd_(simd), bias_(std::move(layer.bias)), matrix_(quantised(layer.weight)) {}

  void take(std::span<const float> row, std::size_t index, Operand& operand) const override {
    auto* const bytes = reinterpret_cast<std::uint8_t*>(operand.rows.data());
    operand.scales[index] = simd_.quantise(row, bytes + index * row.size());
  }
  void multiply(const Operand& operand, std::size_t rows, float* sums) const override {
    matrix_.multiply(operand.rows.data(), rows, sums);
  }
  void finish(std::span<float> sums, std::size_t index, const Operand& operand) const override {
    simd_.dequantise(sums, operand.scales[index], steps_.data(), totals_.data(), bias_.data());
  }

 private:
  Matrix quantised(const Array<float>& weight) {
    // Without VNNI oneDNN too adds pairs in 16 bits, and each pair lies within an eight.
    const bool is_bounded = lacks_vnni();
    const std::size_t inputs = weight.shape.at(1);
    std::vector<std::int8_t> bytes(weight.values.size());
    for (std::size_t first = 0; first < bytes.size(); first += inputs) {
      const auto row = std::span(weight.values).subspan(first, inputs);
      const WeightScale scale =
          simd_.quantise_weights(row, is_bounded ? simd_.least_safe_step(row) : 0, &bytes[first]);
      steps_.push_back(scale.step);
      totals_.push_back(scale.total);
    }
    if constexpr (std::is_same_v<Matrix, ByteMatrix>) {
      return {bytes, bias_.size(), simd_};
    } else {
      return {bytes.data(), bias_.size(), inputs, Type::s8};
    }
  }

  const TransformerSimd& simd_;
  std::vector<float> bias_, steps_, totals_;
  Matrix matrix_;
};

class Bf16Product final : public Product {
 public:
  Bf16Product(Affine layer, const TransformerSimd& simd)
      : simd_(simd), bias_(std::move(layer.bias)), matrix_(rounded(layer.weight)) {}

  void take(std::span<const float> row, std::size_t index, Operand& operand) const override {
    simd_.round_to_bf16(row,
                        reinterpret_cast<std::uint16_t*>(operand.rows.data()) + index * row.size());
  }
  void multiply(const Operand& operand, std::size_t rows, float* sums) const override {
    matrix_.multiply(operand.rows.data(), rows, sums);
  }
  void finish(std::span<float> sums, std::size_t /*index*/,
              const Operand& /*operand*/) const override {
    simd_.add(sums, bias_.data());
  }

 private:
  [[nodiscard]] PackedMatrix rounded(const Array<float>& weight) const {
    std::vector<std::uint16_t> halves(weight.values.size());
    simd_.round_to_bf16(weight.values, halves.data());
    return {halves.data(), bias_.size(), halves.size() / bias_.size(), Type::bf16};
  }

  const TransformerSimd& simd_;
  std::vector<float> bias_;
  PackedMatrix matrix_;
};

}  // namespace

Precision choose_precision(Precision wanted, std::string_view instruction_set) {
  if (instruction_set == "avx2") dnnl::set_max_cpu_isa(dnnl::cpu_isa::avx2);
  if (instruction_set == "baseline") dnnl::set_max_cpu_isa(dnnl::cpu_isa::sse41);
  if (wanted == Precision::bf16 && !processor_has(dnnl::cpu_isa::avx512_core))
    throw InputError("bf16 needs AVX-512; set run.precision to int8 or fp32");
  return wanted == Precision::automatic ? Precision::int8 : wanted;
}

std::unique_ptr<Product> make_narrow_product(Affine layer, Precision precision,
                                             const TransformerSimd& simd) {
  if (precision == Precision::bf16) return std::make_unique<Bf16Product>(std::move(layer), simd);
  // The baseline lacks the instruction that multiplies bytes, and oneDNN has it from SSE4.1 on.
  if (lacks_vnni() && simd.lanes >= 8)
    return std::make_unique<Int8Product<ByteMatrix>>(std::move(layer), simd);
  return std::make_unique<Int8Product<PackedMatrix>>(std::move(layer), simd);
}

}  // namespace kan::cpu
