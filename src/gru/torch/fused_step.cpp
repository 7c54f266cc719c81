#include "gru/torch/fused_step.hpp"

#include <ATen/ops/empty.h>

#include <bit>

namespace kan {
namespace {

// The kernels take raw pointers, and the tensors may come from a file.
const float* values_of(const Tensors& tensors, const std::string& path, at::IntArrayRef shape) {
  const at::Tensor& tensor = tensors[path];
  if (tensor.sizes() != shape || !tensor.is_contiguous())
    throw InputError("{} has the wrong shape", path);
  return tensor.data_ptr<float>();
}

}  // namespace

float* FusedStep::Scratch::reserve(const Engine& engine, std::size_t count) {
  if (!memory_.defined() || std::cmp_less(memory_.numel(), count))
    memory_ =
        at::empty({static_cast<std::int64_t>(std::bit_ceil(count))}, engine.table().options());
  return memory_.data_ptr<float>();
}

FusedStep::FusedStep(Engine& engine, const Tensors& tensors, const FusedModel& model,
                     const std::map<std::string, at::Tensor>& gradients, const at::Tensor& loss)
    : engine_(engine),
      model_(model),
      kernels_(*engine.step_kernels()),
      trained_(tensors, model.gru) {
  std::size_t written = 0;
  const auto gradient = [&](const std::string& path) {
    ++written;
    return gradients.at(path).data_ptr<float>();
  };
  gru_gradients_ = {gradient(model.gru + "/weight_ih_l0"), gradient(model.gru + "/weight_hh_l0"),
                    gradient(model.gru + "/bias_ih_l0"), gradient(model.gru + "/bias_hh_l0")};
  if (model.protects_closed_units) trained_.learning_units = tensors[model.mask];

  std::int64_t input = engine.table().size(1);
  if (model.below) input = frozen_.emplace(tensors, model.below->gru).shape(input).hidden;
  const std::int64_t hidden = trained_.shape(input).hidden;
  const std::int64_t classes = tensors[model.head + "/bias"].numel();
  head_ = {.hidden = static_cast<std::size_t>(hidden),
           .classes = static_cast<std::size_t>(classes),
           .mask = model.mask.empty() ? nullptr : values_of(tensors, model.mask, {hidden}),
           .weight = values_of(tensors, model.head + "/weight", {classes, hidden}),
           .bias = values_of(tensors, model.head + "/bias", {classes}),
           .loss = loss.data_ptr<float>(),
           .weight_gradient = gradient(model.head + "/weight"),
           .bias_gradient = gradient(model.head + "/bias")};
  if (model.below) {
    soft_mask_ = {.rows = 3 * head_.hidden,
                  .columns = static_cast<std::size_t>(input),
                  .weight = trained_.weight_ih.data_ptr<float>(),
                  .embedding = values_of(tensors, model.below->embedding, {input}),
                  .workspace = mask_work_.reserve(engine, SoftMaskCall::strips * input)};
    embedding_gradient_ = gradient(model.below->embedding);
  }
  if (written != gradients.size()) throw InputError("the model has tensors that it does not use");
}

void FusedStep::run(const Batch& batch) {
  GruCall call;
  if (frozen_ && model_.below) {
    GruCall lower = frozen_->call_on_words(batch);
    lower.output = GruOutput::all_states;
    float* const inputs = inputs_.reserve(engine_, soft_mask_.columns * lower.tokens());
    engine_.borrow_gru(lower.shape())->forward(lower, inputs);

    // W (h * a) = (W * a) h: the mask gets its gradient with no pass back to the inputs.
    float* const masked = masked_weight_.reserve(engine_, soft_mask_.rows * soft_mask_.columns);
    soft_mask_.sharpness = static_cast<float>(model_.below->sharpness(batch));
    kernels_.mask_columns(soft_mask_, masked);
    call = trained_.call_on(inputs, lower.hidden, batch);
    call.weights.weight_ih = masked;
  } else {
    call = trained_.call_on_words(batch);
  }
  call.keep_tape = true;

  head_.rows = call.sequences();
  float* const states = states_.reserve(engine_, head_.rows * head_.hidden);
  head_.states = states;
  head_.labels = batch.labels.data_ptr<std::int64_t>();
  head_.row_weight = 1.0F / static_cast<float>(batch.global_size);
  head_.workspace = head_work_.reserve(engine_, head_.rows * (head_.classes + 1));
  head_.state_gradient = state_gradients_.reserve(engine_, head_.rows * head_.hidden);

  const auto gru = engine_.borrow_gru(call.shape());
  gru->forward(call, states);
  kernels_.head(head_);
  gru->backward(head_.state_gradient, gru_gradients_);
  if (frozen_) kernels_.unmask_gradient(soft_mask_, gru_gradients_.weight_ih, embedding_gradient_);
}

}  // namespace kan
