#include "gru/torch/layers.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linear.h>
#include <torch/csrc/autograd/custom_function.h>

#include <array>
#include <cmath>

#include "kernels/dropout.hpp"

namespace kan {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// One use of a kernel, with the buffers that its backward pass will read.
struct Recording final : torch::CustomClassHolder {
  Recording(GruLayer used, Batch read) : layer(std::move(used)), batch(std::move(read)) {}

  GruLayer layer;
  Batch batch;
  std::shared_ptr<Gru> gru;
  at::Tensor table;
  GruCall call;
};

struct GruFunction : torch::autograd::Function<GruFunction> {
  // The weights are arguments only so that autograd sees what the output depends on.
  static at::Tensor forward(AutogradContext* context, const at::Tensor& weight_ih,
                            const at::Tensor& /*weight_hh*/, const at::Tensor& /*bias_ih*/,
                            const at::Tensor& /*bias_hh*/,
                            const c10::intrusive_ptr<Recording>& recording) {
    const GruCall& call = recording->call;
    at::Tensor output = at::empty({call.output_rows(), call.hidden}, weight_ih.options());
    recording->gru->forward(call, output.data_ptr<float>());
    if (call.keep_tape) context->saved_data["recording"] = c10::IValue::make_capsule(recording);
    return output;
  }

  static variable_list backward(AutogradContext* context, const variable_list& output_gradients) {
    const auto capsule = context->saved_data["recording"].toCapsule();
    const auto& recording = static_cast<const Recording&>(*capsule);
    variable_list gradients;
    const GruLayer& layer = recording.layer;
    for (const at::Tensor& weight :
         {layer.weight_ih, layer.weight_hh, layer.bias_ih, layer.bias_hh}) {
      gradients.push_back(at::empty(weight.sizes(), weight.options()));
    }
    recording.gru->backward(output_gradients[0].contiguous().data_ptr<float>(),
                            {gradients[0].data_ptr<float>(), gradients[1].data_ptr<float>(),
                             gradients[2].data_ptr<float>(), gradients[3].data_ptr<float>()});
    gradients.emplace_back();
    return gradients;
  }
};

void add_dropout(GruCall& call, const Batch& batch) {
  if (!batch.dropout_keys.defined()) return;
  call.dropout_keys = static_cast<const std::uint32_t*>(batch.dropout_keys.data_ptr());
  call.dropout_rate = batch.dropout_rate;
}

/// Reads the batch's words, unless `inputs` is defined.
at::Tensor run_gru(const GruLayer& layer, const Batch& batch, const at::Tensor& inputs,
                   GruOutput output) {
  const bool reads_words = !inputs.defined();
  TORCH_CHECK(reads_words || (!inputs.requires_grad() && inputs.size(0) == batch.offsets.back()));
  auto recording = c10::make_intrusive<Recording>(layer, batch);
  GruLayer& dense = recording->layer;
  bool learns = false;
  for (at::Tensor* weight : {&dense.weight_ih, &dense.weight_hh, &dense.bias_ih, &dense.bias_hh}) {
    learns |= c10::GradMode::is_enabled() && weight->requires_grad();
    *weight = weight->detach().contiguous();
  }
  if (dense.learning_units.defined()) dense.learning_units = dense.learning_units.contiguous();

  const at::Tensor& table = recording->table =
      reads_words ? batch.engine->table() : inputs.contiguous();
  GruCall& call = recording->call;
  call = reads_words ? dense.call_on_words(recording->batch)
                     : dense.call_on(table.data_ptr<float>(), table.size(1), recording->batch);
  add_dropout(call, batch);
  call.keep_tape = learns;
  call.output = output;
  recording->gru = batch.engine->borrow_gru(call.shape());
  return GruFunction::apply(layer.weight_ih, layer.weight_hh, layer.bias_ih, layer.bias_hh,
                            recording);
}

void add_uniform(Tensors& tensors, const std::string& path, at::IntArrayRef shape, int fan,
                 Key key) {
  tensors.set(path, uniform_tensor(shape, 1 / std::sqrt(fan), key));
}

}  // namespace

void add_gru(Tensors& tensors, const std::string& path, int input, int hidden, Key key) {
  const std::int64_t rows = std::int64_t{3} * hidden;
  add_uniform(tensors, path + "/weight_ih_l0", {rows, input}, hidden, key.with(0));
  add_uniform(tensors, path + "/weight_hh_l0", {rows, hidden}, hidden, key.with(1));
  add_uniform(tensors, path + "/bias_ih_l0", {rows}, hidden, key.with(2));
  add_uniform(tensors, path + "/bias_hh_l0", {rows}, hidden, key.with(3));
}

void add_linear(Tensors& tensors, const std::string& path, int input, int output, Key key) {
  add_uniform(tensors, path + "/weight", {output, input}, input, key.with(0));
  add_uniform(tensors, path + "/bias", {output}, input, key.with(1));
}

at::Tensor linear(const Tensors& tensors, const std::string& path, const at::Tensor& input) {
  return at::linear(input, tensors[path + "/weight"], tensors[path + "/bias"]);
}

at::Tensor summed_cross_entropy(const at::Tensor& logits, const Batch& batch) {
  return at::cross_entropy_loss(logits, batch.labels, {}, at::Reduction::Sum);
}

void clip_norm(const at::Tensor& values, double largest) {
  // In double precision, since HAT's compensated gradients overflow a float when squared.
  const at::Tensor norm = values.norm(2, {0}, false, at::kDouble);
  values.mul_((largest / norm).clamp_max(1).to(at::kFloat));
}

// In 32 bits, whose sums and products wrap in LibTorch's kernels. Its shifts keep the sign.
at::Tensor dropout_factors(const at::Tensor& keys, std::int64_t width, float rate) {
  const auto as_signed = [](std::uint32_t bits) { return static_cast<std::int32_t>(bits); };
  const auto shifted = [](const at::Tensor& bits, int shift) {
    return bits.bitwise_right_shift(shift).bitwise_and_((1 << (32 - shift)) - 1);
  };
  const at::Tensor bits =
      keys.unsqueeze(1) + at::arange(width, keys.options()).mul_(as_signed(dropout::column_step));
  bits.bitwise_xor_(shifted(bits, 16)).mul_(as_signed(dropout::first_multiplier));
  bits.bitwise_xor_(shifted(bits, 15)).mul_(as_signed(dropout::second_multiplier));
  return shifted(bits, 8)
      .ge_(as_signed(dropout::threshold(rate)))
      .to(at::kFloat)
      .mul_(1 / (1 - rate));
}

at::Tensor dropped_words(const Batch& batch) {
  at::Tensor words = batch.engine->table().index_select(0, batch.rows);
  if (!batch.dropout_keys.defined()) return words;
  return words.mul_(dropout_factors(batch.dropout_keys, words.size(1), batch.dropout_rate));
}

at::Tensor review_dropout(const at::Tensor& values, const Batch& batch, int use) {
  if (!batch.dropout_keys.defined()) return values;
  const auto salt = static_cast<std::int32_t>(Key().with(use).value());
  const at::Tensor keys = batch.dropout_keys.index_select(0, batch.last_tokens).bitwise_xor(salt);
  return values * dropout_factors(keys, values.size(1), batch.dropout_rate);
}

GruLayer::GruLayer(const Tensors& tensors, const std::string& path)
    : weight_ih(tensors[path + "/weight_ih_l0"]),
      weight_hh(tensors[path + "/weight_hh_l0"]),
      bias_ih(tensors[path + "/bias_ih_l0"]),
      bias_hh(tensors[path + "/bias_hh_l0"]) {}

// The kernels take raw pointers, and the tensors may come from a file.
GruShape GruLayer::shape(std::int64_t input) const {
  const std::int64_t hidden = bias_hh.numel() / 3;
  const auto has = [](const at::Tensor& tensor, at::IntArrayRef sizes) {
    return tensor.sizes() == sizes && tensor.is_contiguous();
  };
  if (hidden == 0 || !has(weight_ih, {3 * hidden, input}) ||
      !has(weight_hh, {3 * hidden, hidden}) || !has(bias_ih, {3 * hidden}) ||
      !has(bias_hh, {3 * hidden}) || (learning_units.defined() && !has(learning_units, {hidden}))) {
    throw InputError("a GRU's weights do not fit each other and inputs of width {}", input);
  }
  return {static_cast<int>(input), static_cast<int>(hidden), activation};
}

GruCall GruLayer::call_on(const float* inputs, std::int64_t width, const Batch& batch) const {
  const GruShape checked = shape(width);
  return {.input = checked.input,
          .hidden = checked.hidden,
          .activation = activation,
          .weights = {weight_ih.data_ptr<float>(), weight_hh.data_ptr<float>(),
                      bias_ih.data_ptr<float>(), bias_hh.data_ptr<float>()},
          .learning_units = learning_units.defined() ? learning_units.data_ptr<float>() : nullptr,
          .offsets = batch.offsets,
          .table = inputs,
          .table_rows = batch.offsets.back()};
}

GruCall GruLayer::call_on_words(const Batch& batch) const {
  const at::Tensor& table = batch.engine->table();
  GruCall call = call_on(table.data_ptr<float>(), table.size(1), batch);
  call.table_rows = static_cast<int>(table.size(0));
  call.rows = batch.rows.data_ptr<std::int32_t>();
  add_dropout(call, batch);
  return call;
}

at::Tensor GruLayer::last_states(const Batch& batch) const {
  return run_gru(*this, batch, {}, GruOutput::last_state);
}

at::Tensor GruLayer::last_states(const Batch& batch, const at::Tensor& inputs) const {
  Batch without_dropout = batch;
  without_dropout.dropout_keys.reset();
  return run_gru(*this, without_dropout, inputs, GruOutput::last_state);
}

at::Tensor GruLayer::all_states(const Batch& batch) const {
  return run_gru(*this, batch, {}, GruOutput::all_states);
}

at::Tensor GruLayer::all_states(const Batch& batch, const at::Tensor& inputs) const {
  return run_gru(*this, batch, inputs, GruOutput::all_states);
}

}  // namespace kan
