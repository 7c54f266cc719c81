#include "gru/torch/reference_gru.hpp"

#include <ATen/TensorOperators.h>

#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/gru.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/tensor.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "gru/torch/layers.hpp"

namespace kan {
namespace {

/// PyTorch's packed order: step by step, and within a step the longest sequence first.
struct Packing {
  explicit Packing(const GruCall& call) : places(call.tokens()) {
    const auto length = [&](int i) { return call.offsets[i + 1] - call.offsets[i]; };
    std::vector<int> live(call.sequences());
    std::iota(live.begin(), live.end(), 0);
    std::ranges::stable_sort(live, std::greater(), length);
    for (int step = 0; !live.empty(); ++step) {
      batch_sizes.push_back(std::ssize(live));
      for (const int sequence : live) {
        places[call.offsets[sequence] + step] = std::ssize(tokens);
        tokens.push_back(call.offsets[sequence] + step);
      }
      while (!live.empty() && length(live.back()) == step + 1) live.pop_back();
    }
    if (call.output == GruOutput::all_states) return;
    for (int i = 0; i < call.sequences(); ++i) places[i] = places[call.offsets[i + 1] - 1];
    places.resize(call.sequences());
  }

  std::vector<std::int64_t> batch_sizes;
  std::vector<std::int64_t> tokens;  ///< the token at each packed place
  std::vector<std::int64_t> places;  ///< the packed place of each output row
};

// cuDNN has only tanh.
at::Tensor leaky_clip_gru(const at::Tensor& packed, const Packing& packing, at::Tensor state,
                          const std::vector<at::Tensor>& weights) {
  std::vector<at::Tensor> states;
  const at::Tensor projected = at::linear(packed, weights[0], weights[2]);
  for (const at::Tensor& step : projected.split_with_sizes(packing.batch_sizes)) {
    state = state.narrow(0, 0, step.size(0));
    const auto input = step.chunk(3, 1);
    const auto recurrent = at::linear(state, weights[1], weights[3]).chunk(3, 1);
    const at::Tensor update = (input[1] + recurrent[1]).sigmoid();
    const at::Tensor sum = input[2] + (input[0] + recurrent[0]).sigmoid() * recurrent[2];
    const at::Tensor leak = leaky_clip::slope * sum;
    state = (1 - update) * leak.maximum(sum).minimum(leaky_clip::offset + leak) + update * state;
    states.push_back(state);
  }
  return at::cat(states);
}

class ReferenceGru final : public Gru {
 public:
  explicit ReferenceGru(at::Device device) : device_(device) {}

  void forward(const GruCall& call, float* output) override {
    call_ = call;
    const c10::AutoGradMode recording(call.keep_tape);
    const Packing packing(call);
    const at::Tensor packed = inputs().index_select(0, upload(packing.tokens));
    const at::Tensor start = packed.new_zeros({1, call.sequences(), call.hidden});
    gather_weights();
    // cuDNN can go backward only after a forward pass in training mode. Batch sizes stay on the
    // host.
    const at::Tensor states =
        call.activation == Activation::tanh
            ? std::get<0>(at::gru(packed, at::tensor(packing.batch_sizes), start, weights_,
                                  /*has_biases=*/true, /*num_layers=*/1, /*dropout=*/0,
                                  /*train=*/call.keep_tape, /*bidirectional=*/false))
            : leaky_clip_gru(packed, packing, start[0], weights_);
    output_ = states.index_select(0, upload(packing.places));
    view(output, output_.sizes()).copy_(output_.detach());
  }

  void backward(const float* output_gradient, const GruTensors<float>& gradients) override {
    const auto found =
        torch::autograd::grad({output_}, weights_, {view(output_gradient, output_.sizes())});
    const std::array targets{gradients.weight_ih, gradients.weight_hh, gradients.bias_ih,
                             gradients.bias_hh};
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const at::Tensor target = view(targets.at(i), found[i].sizes()).copy_(found[i]);
      if (call_.learning_units == nullptr) continue;
      target.view({3, call_.hidden, -1})
          .masked_fill_(view(call_.learning_units, {call_.hidden, 1}) == 0, 0);
    }
  }

 private:
  [[nodiscard]] at::Tensor view(const void* memory, at::IntArrayRef shape,
                                at::ScalarType type = at::kFloat) const {
    return at::from_blob(const_cast<void*>(memory), shape, at::device(device_).dtype(type));
  }

  [[nodiscard]] at::Tensor upload(const std::vector<std::int64_t>& values) const {
    const at::Tensor host = at::tensor(values);
    return device_.is_cpu() ? host : host.pin_memory().to(device_, /*non_blocking=*/true);
  }

  [[nodiscard]] at::Tensor inputs() const {
    at::Tensor values = view(call_.table, {call_.table_rows, call_.input});
    if (call_.rows != nullptr)
      values = values.index_select(0, view(call_.rows, {call_.tokens()}, at::kInt));
    if (call_.dropout_keys == nullptr) return values;
    return values * dropout_factors(view(call_.dropout_keys, {call_.tokens()}, at::kInt),
                                    call_.input, call_.dropout_rate);
  }

  /// Views of one buffer, in cuDNN's own order, so that it need not repack them.
  void gather_weights() {
    const std::int64_t rows = std::int64_t{3} * call_.hidden;
    const std::vector<std::int64_t> sizes{rows * call_.input, rows * call_.hidden, rows, rows};
    const GruTensors<const float>& given = call_.weights;
    weights_ = at::cat({view(given.weight_ih, sizes[0]), view(given.weight_hh, sizes[1]),
                        view(given.bias_ih, rows), view(given.bias_hh, rows)})
                   .split_with_sizes(sizes);
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      if (i < 2) weights_[i] = weights_[i].view({rows, -1});
      weights_[i] = weights_[i].detach().requires_grad_(call_.keep_tape);
    }
  }

  at::Device device_;
  GruCall call_;
  std::vector<at::Tensor> weights_;
  at::Tensor output_;
};

}  // namespace

std::unique_ptr<Gru> make_reference_gru(at::Device device) {
  return std::make_unique<ReferenceGru>(device);
}

}  // namespace kan
