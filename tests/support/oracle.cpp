#include "support/oracle.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/gru.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <torch/csrc/autograd/autograd.h>

#include "gru/torch/tensors.hpp"
#include "kernels/dropout.hpp"

namespace kan::test {
namespace {

// LibTorch's GRU has only tanh, so this one is spelled out.
at::Tensor leaky_clip_gru(const at::Tensor& inputs, const std::vector<at::Tensor>& weights) {
  std::vector<at::Tensor> states{inputs.new_zeros({weights[1].size(1)})};
  for (const at::Tensor& input : inputs.unbind()) {
    const auto a = at::linear(input, weights[0], weights[2]).chunk(3);
    const auto c = at::linear(states.back(), weights[1], weights[3]).chunk(3);
    const at::Tensor update = (a[1] + c[1]).sigmoid();
    const at::Tensor u = a[2] + (a[0] + c[0]).sigmoid() * c[2];
    const auto from_a_corner = u.abs().minimum((u - 0.9 / 0.99).abs()).min().item<double>();
    EXPECT_GT(from_a_corner, 1e-6) << "the slope here depends on rounding; use another seed";
    states.push_back((1 - update) * (0.01 * u).maximum(u).minimum(0.9 + 0.01 * u) +
                     update * states.back());
  }
  return at::stack(states).slice(0, 1);
}

at::Tensor doubles(const std::vector<float>& values) { return at::tensor(values).to(at::kDouble); }

}  // namespace

at::Tensor torch_gru(const at::Tensor& inputs, const std::vector<at::Tensor>& weights) {
  const at::Tensor start = inputs.new_zeros({1, 1, weights[1].size(1)});
  return std::get<0>(at::gru(inputs.unsqueeze(1), start, weights, /*has_biases=*/true,
                             /*num_layers=*/1, /*dropout=*/0, /*train=*/true,
                             /*bidirectional=*/false, /*batch_first=*/false))
      .squeeze(1);
}

GruResult expected_result(const GruProblem& problem) {
  const GruCase& spec = problem.spec;
  std::vector<float> dropped;
  for (std::size_t token = 0; token < problem.rows.size(); ++token) {
    for (int k = 0; k < spec.input; ++k) {
      dropped.push_back(problem.table[problem.rows[token] * spec.input + k] *
                        dropout::factor(problem.keys[token], k, spec.dropout));
    }
  }
  const at::Tensor inputs = doubles(dropped).view({-1, spec.input});
  const std::vector<at::Tensor> weights{doubles(problem.weights[0]).view({-1, spec.input}),
                                        doubles(problem.weights[1]).view({-1, spec.hidden}),
                                        doubles(problem.weights[2]), doubles(problem.weights[3])};
  for (const at::Tensor& weight : weights) weight.requires_grad_(true);

  std::vector<at::Tensor> outputs;
  for (std::size_t i = 0; i < spec.lengths.size(); ++i) {
    const at::Tensor own = inputs.narrow(0, problem.offsets[i], spec.lengths[i]);
    const at::Tensor states = spec.activation == Activation::tanh ? torch_gru(own, weights)
                                                                  : leaky_clip_gru(own, weights);
    outputs.push_back(spec.output == GruOutput::all_states ? states : states.slice(0, -1));
  }
  const at::Tensor output = at::cat(outputs).flatten();
  const auto gradients =
      torch::autograd::grad({output.dot(doubles(problem.output_gradient))}, weights);

  const at::Tensor learning_rows = doubles(problem.learning).repeat({3}).unsqueeze(1);
  GruResult result{floats_of(output)};
  for (std::size_t i = 0; i < 4; ++i) {
    result.at(i + 1) = floats_of(gradients[i].reshape({learning_rows.size(0), -1}) * learning_rows);
  }
  return result;
}

std::vector<float> floats_of(const at::Tensor& tensor) {
  return to_array(tensor.detach().to(at::kCPU, at::kFloat)).values;
}

}  // namespace kan::test
