#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "kernels/cuda/queue.hpp"

namespace kan {

/// A GRU for any GPU and any size: one product for all inputs, a product and a gate kernel for each
/// time step, and large products for the weight gradients. Only real tokens are stored or
/// projected.
///
/// Time steps are replayed in graphs of `steps_per_graph`. Lengths and the current step live in
/// the GPU's memory, so a few graphs, one for each number of rows, serve every batch.
template <typename Queue>
class GraphedGru final : public Gru {
 public:
  template <typename... Arguments>
  explicit GraphedGru(Arguments... arguments) : queue_(arguments...) {}

  void forward(const GruCall& call, float* output) override {
    call_ = call;
    prepare();
    const int hidden = call.hidden;
    multiply_transposed(call.tokens(), inputs_, call.weights.weight_ih, call.input, work_.tape,
                        4 * hidden);

    queue_.launch(1, cells::Fill<std::int32_t>{work_.step, 0});
    for (int first = 0; first < rows_[0].length; first += steps_per_graph) {
      const int rows = rows_live_at(first);
      queue_.replay(graph_key(true, rows), [&] {
        for (int offset = 0; offset < steps_per_graph; ++offset) {
          multiply_transposed(rows, work_.state, work_.weights, hidden, work_.product, 3 * hidden);
          queue_.launch(rows * work_.hidden, cells::StepForward{work_, offset});
        }
        queue_.launch(1, cells::MoveStep{work_.step, steps_per_graph});
      });
    }
    const std::size_t count = call.output_rows() * work_.hidden;
    if (work_.all_states) {
      queue_.launch(count, cells::Copy{output, work_.leaving});
    } else {
      queue_.launch(count, cells::ExportLast{work_, output});
    }
  }

  void backward(const float* output_gradient, const GruTensors<float>& gradients) override {
    const int hidden = call_.hidden;
    const std::size_t count = call_.output_rows() * work_.hidden;
    queue_.launch(rows_.size() * work_.hidden, cells::Fill<float>{work_.state, 0});
    if (work_.all_states) {
      queue_.launch(count, cells::Copy{work_.leaving, output_gradient});
    } else {
      queue_.launch(count, cells::ImportLast{work_, output_gradient});
    }

    int first = (rows_[0].length - 1) / steps_per_graph * steps_per_graph;
    queue_.launch(1, cells::Fill<std::int32_t>{work_.step, first});
    for (; first >= 0; first -= steps_per_graph) {
      const int rows = rows_live_at(first);
      queue_.replay(graph_key(false, rows), [&] {
        for (int offset = steps_per_graph - 1; offset >= 0; --offset) {
          queue_.launch(rows * work_.hidden, cells::StepBackward{work_, offset});
          // state += product weight_hh
          queue_.multiply(Gemm{false, false, hidden, rows, 3 * hidden, work_.weights, hidden,
                               work_.product, 3 * hidden, 1, work_.state, hidden});
        }
        queue_.launch(1, cells::MoveStep{work_.step, -steps_per_graph});
      });
    }
    sum_gradients(gradients);
  }

 private:
  static constexpr int steps_per_graph = 16;
  enum class Slot : std::uint8_t {
    step,
    rows,
    weights,
    state,
    product,
    tape,
    entering,
    leaving,
    inputs,
    ones
  };

  /// Few sizes, so that there are few graphs.
  static int bucket(int count) {
    return count <= 64 ? (count + 15) / 16 * 16 : static_cast<int>(std::bit_ceil<unsigned>(count));
  }

  [[nodiscard]] int rows_live_at(int time) const {
    const auto live = std::count_if(rows_.begin(), rows_.end(),
                                    [&](const cells::Row& row) { return row.length > time; });
    return bucket(static_cast<int>(live));
  }

  /// Everything that a graph holds besides the workspace's addresses.
  [[nodiscard]] GraphKey graph_key(bool going_forward, int live_rows) const {
    return {going_forward, live_rows, call_.hidden, static_cast<int>(call_.activation),
            work_.all_states};
  }

  template <typename Value = float>
  Value* reserve(Slot slot, std::size_t count) {
    return static_cast<Value*>(queue_.reserve(static_cast<int>(slot), count * sizeof(Value)));
  }

  void prepare() {
    sort_rows(call_, rows_);
    rows_.resize(bucket(call_.sequences()), cells::Row{0, 0, 0});
    const std::size_t hidden = call_.hidden;
    const std::size_t tokens = call_.tokens();
    work_ = {.hidden = hidden,
             .activation = call_.activation,
             .all_states = call_.output == GruOutput::all_states,
             .step = reserve<std::int32_t>(Slot::step, 1),
             .rows = reserve<cells::Row>(Slot::rows, rows_.size()),
             .weights = reserve(Slot::weights, 3 * hidden * (hidden + 2)),
             .state = reserve(Slot::state, rows_.size() * hidden),
             .product = reserve(Slot::product, rows_.size() * 3 * hidden),
             .tape = reserve(Slot::tape, tokens * 4 * hidden),
             .entering = reserve(Slot::entering, tokens * hidden),
             .leaving = reserve(Slot::leaving, tokens * hidden)};

    for (std::size_t first = 0; first < rows_.size(); first += cells::SetRows::capacity) {
      cells::SetRows set{work_.rows + first, {}};
      const std::size_t count = std::min(rows_.size() - first, std::size(set.rows));
      std::copy_n(&rows_[first], count, set.rows);
      queue_.launch(count, set);
    }
    float* const biases = work_.weights + 3 * hidden * hidden;
    queue_.launch(3 * hidden * hidden, cells::Copy{work_.weights, call_.weights.weight_hh});
    queue_.launch(3 * hidden, cells::Copy{biases, call_.weights.bias_ih});
    queue_.launch(3 * hidden, cells::Copy{biases + 3 * hidden, call_.weights.bias_hh});
    queue_.launch(rows_.size() * hidden, cells::Fill<float>{work_.state, 0});

    inputs_ = call_.table;
    if (call_.rows == nullptr && call_.dropout_keys == nullptr) return;
    const std::size_t width = call_.input;
    float* const looked_up = reserve(Slot::inputs, tokens * width);
    queue_.launch(tokens * width, cells::LookUp{looked_up, call_.table, call_.rows,
                                                call_.dropout_keys, call_.dropout_rate, width});
    inputs_ = looked_up;
  }

  /// out[count][3 hidden] = values[count][width] weight^T
  void multiply_transposed(int count, const float* values, const float* weight, int width,
                           float* out, int out_stride) {
    queue_.multiply(Gemm{true, false, 3 * call_.hidden, count, width, weight, width, values, width,
                         0, out, out_stride});
  }

  /// The gradient of a weight that multiplied `values`, [tokens][width]. Its candidate rows come
  /// from the tape's plane number `candidate_plane`.
  void sum_gradient(const float* values, int width, std::size_t candidate_plane, float* gradient) {
    const std::size_t hidden = work_.hidden;
    const auto add_rows = [&](std::size_t plane, int count, float* out) {
      // out[count][width] = tape^T values
      queue_.multiply(Gemm{false, true, width, count, call_.tokens(), values, width,
                           work_.tape + plane * hidden, 4 * call_.hidden, 0, out, width});
    };
    add_rows(0, 2 * call_.hidden, gradient);
    add_rows(candidate_plane, call_.hidden, gradient + 2 * hidden * width);
    if (call_.learning_units == nullptr) return;
    queue_.launch(3 * hidden * width, cells::ClearFrozenRows{gradient, call_.learning_units, hidden,
                                                             static_cast<std::size_t>(width)});
  }

  // Biases are products with ones, not atomic additions, so that their sums have one order.
  void sum_gradients(const GruTensors<float>& gradients) {
    float* const all_ones = reserve(Slot::ones, call_.tokens());
    queue_.launch(call_.tokens(), cells::Fill<float>{all_ones, 1});
    sum_gradient(inputs_, call_.input, 2, gradients.weight_ih);
    sum_gradient(all_ones, 1, 2, gradients.bias_ih);
    sum_gradient(work_.entering, call_.hidden, 3, gradients.weight_hh);
    sum_gradient(all_ones, 1, 3, gradients.bias_hh);
  }

  Queue queue_;
  GruCall call_;
  std::vector<cells::Row> rows_;
  cells::Workspace work_{};
  const float* inputs_ = nullptr;
};

}  // namespace kan
