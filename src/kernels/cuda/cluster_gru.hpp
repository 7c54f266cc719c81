#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "kernels/cuda/cluster/backward.hpp"
#include "kernels/cuda/cluster/forward.hpp"
#include "kernels/cuda/cluster/staging.hpp"
#include "kernels/cuda/queue.hpp"
#include "kernels/cuda_kernels.hpp"

namespace kan {

static_assert(most_cluster_units == cluster::most_blocks * cluster::block_units);

/// A GRU whose whole recurrence is one kernel. Sequences are independent, so each cluster of thread
/// blocks takes 16 of them and never waits for another. One matrix multiplication projects all
/// inputs, and one gives all gradients, so a forward and a backward pass are seven launches.
///
/// Operands are fp16, which has the ten bits of TF32. States and sums are fp32.
template <typename Queue>
class ClusterGru final : public Gru {
 public:
  template <typename... Arguments>
  explicit ClusterGru(Arguments... arguments) : queue_(arguments...) {}

  void forward(const GruCall& call, float* output) override {
    if (call.hidden > most_cluster_units) throw std::length_error("a cluster has too few units");
    call_ = call;
    sort_rows(call, rows_);
    lay_out();
    auto* const projection =
        reserve<gpu::HalfPair>(Slot::projection, pass_.tape_width(), pass_.padded_input / 2);
    launch(cluster::StageInputs{{},
                                pass_,
                                call.table,
                                call.rows,
                                call.dropout_keys,
                                call.dropout_rate,
                                call.tokens(),
                                padded_tokens_,
                                projection});
    // tape = inputs projection^T
    queue_.multiply(HalfGemm{true, false, pass_.tape_width(), padded_tokens_, pass_.padded_input,
                             projection, pass_.padded_input, pass_.factors, pass_.factor_width(),
                             pass_.tape, true});
    recur<cluster::Forward>(output);
  }

  void backward(const float* output_gradient, const GruTensors<float>& gradients) override {
    launch(cluster::FindLargest{{}, pass_, output_gradient, call_.output_rows()});
    recur<cluster::Backward>(output_gradient);
    auto* const sums = reserve<float>(Slot::sums, pass_.tape_width(), pass_.factor_width());
    // sums = tape^T factors
    queue_.multiply(HalfGemm{false, true, pass_.factor_width(), pass_.tape_width(), padded_tokens_,
                             pass_.factors, pass_.factor_width(), pass_.tape, pass_.tape_width(),
                             sums, false});
    launch(cluster::ExportGradients{{}, pass_, sums, call_.learning_units, gradients});
  }

 private:
  enum class Slot : std::uint8_t { tape, factors, largest, projection, sums };

  static int round_up(int value, int step) { return (value + step - 1) / step * step; }

  template <typename Value>
  Value* reserve(Slot slot, std::size_t rows, std::size_t columns) {
    return static_cast<Value*>(
        queue_.reserve(static_cast<int>(slot), rows * columns * sizeof(Value)));
  }

  void lay_out() {
    // There are few sizes, because cuBLAS spends host time on choosing a kernel for each new one.
    padded_tokens_ = round_up(call_.tokens(), 256);
    pass_ = {.input = call_.input,
             .hidden = call_.hidden,
             .padded_input = round_up(call_.input + 1, 64),
             .padded_hidden = std::max(cluster::fewest_blocks * cluster::block_units,
                                       round_up(call_.hidden, cluster::block_units)),
             .activation = call_.activation,
             .all_states = call_.output == GruOutput::all_states,
             .keep_tape = call_.keep_tape,
             .weights = call_.weights};
    pass_.tape = reserve<cluster::Gates>(Slot::tape, padded_tokens_, pass_.padded_hidden / 2);
    pass_.factors = reserve<gpu::HalfPair>(Slot::factors, padded_tokens_, pass_.factor_width() / 2);
    pass_.largest_bits = reserve<std::uint32_t>(Slot::largest, 1, 1);
  }

  template <typename Kernel>
  void launch(const Kernel& kernel) {
    queue_.launch_blocks(kernel.blocks(), kernel);
  }

  /// Launches the form of `Kernel` that has enough blocks for the units. Their number is a constant
  /// there, because only arrays with constant indices stay in registers.
  template <template <int> typename Kernel, int Blocks = cluster::fewest_blocks, typename Values>
  void recur(Values values) {
    if constexpr (Blocks < cluster::most_blocks) {
      if (pass_.padded_hidden > Blocks * cluster::block_units) {
        recur<Kernel, Blocks + 1>(values);
        return;
      }
    }
    for (std::span<const cells::Row> left = rows_; !left.empty();) {
      Kernel<Blocks> kernel{pass_, {}, values};
      const auto count = static_cast<int>(std::min(left.size(), kernel.rows.size()));
      std::ranges::copy(left.first(count), kernel.rows.begin());
      const int clusters = round_up(count, cluster::cluster_rows) / cluster::cluster_rows;
      queue_.launch_blocks(clusters * Blocks, kernel);
      left = left.subspan(count);
    }
  }

  Queue queue_;
  GruCall call_;
  std::vector<cells::Row> rows_;
  cluster::Pass pass_{};
  int padded_tokens_ = 0;
};

}  // namespace kan
