#include "adapt/torch/frozen_matrix.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/custom_function.h>

#include "gru/torch/tensors.hpp"
#include "kernels/quantised_matrix.hpp"

namespace kan::adapt {
namespace {

std::span<float> floats_of(const at::Tensor& values) {
  return {values.data_ptr<float>(), static_cast<std::size_t>(values.numel())};
}

/// Tensors in bf16 are widened a block at a time, so that the floats stay in cache.
void add_product(const QuantisedMatrix& matrix, const at::Tensor& rows, const at::Tensor& sums) {
  const auto row_blocks = rows.detach().split(QuantisedMatrix::rows_at_once);
  const auto sum_blocks = sums.detach().split(QuantisedMatrix::rows_at_once);
  at::parallel_for(0, std::ssize(row_blocks), 1, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t block = first; block < end; ++block) {
      const at::Tensor wide = sum_blocks[block].to(at::kFloat).contiguous();
      matrix.add_product(floats_of(row_blocks[block].to(at::kFloat).contiguous()), floats_of(wide));
      sum_blocks[block].copy_(wide);
    }
  });
}

/// Each output has its own scale, so the transpose is quantised apart.
struct Matrices : torch::CustomClassHolder {
  Matrices(const Array<float>& weight, bool passes_gradients)
      : inputs(weight.shape.at(1)), forward(weight) {
    if (passes_gradients) backward.emplace(to_array(tensor_of(weight).t().contiguous()));
  }

  std::int64_t inputs;
  QuantisedMatrix forward;
  std::optional<QuantisedMatrix> backward;
};

struct FrozenProduct : torch::autograd::Function<FrozenProduct> {
  using Context = torch::autograd::AutogradContext;
  using Gradients = torch::autograd::variable_list;

  static at::Tensor forward(Context* context, const at::Tensor& rows, const at::Tensor& sums,
                            const c10::intrusive_ptr<Matrices>& matrices) {
    add_product(matrices->forward, rows, sums);
    context->mark_dirty({sums});
    context->saved_data["matrices"] = at::IValue::make_capsule(matrices);
    return sums;
  }

  static Gradients backward(Context* context, const Gradients& of_result) {
    const auto matrices =
        c10::static_intrusive_pointer_cast<Matrices>(context->saved_data["matrices"].toCapsule());
    const at::Tensor& incoming = of_result.front();
    at::Tensor outgoing;
    if (context->needs_input_grad(0)) {
      const std::optional<QuantisedMatrix>& transposed = matrices->backward;
      if (!transposed) throw std::logic_error("a gradient reached a matrix that passes none");
      outgoing = at::zeros({incoming.size(0), matrices->inputs}, incoming.options());
      add_product(*transposed, incoming, outgoing);
    }
    return {outgoing, incoming, {}};
  }
};

}  // namespace

PartTensors::AddProduct frozen_in_int8(const Array<float>& weight, bool passes_gradients) {
  return [matrices = c10::make_intrusive<Matrices>(weight, passes_gradients)](
             const at::Tensor& rows, const at::Tensor& sums) {
    return FrozenProduct::apply(rows, sums, matrices);
  };
}

}  // namespace kan::adapt
