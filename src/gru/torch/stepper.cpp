#include "gru/torch/stepper.hpp"

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

namespace kan {
namespace {

enum Control : std::uint8_t { loss_slot, stop_slot, checkpoint_slot, control_slots };

}  // namespace

Stepper::Stepper(Engine& engine, const Tensors& tensors, const Phase& phase, Tensors& moments,
                 double learning_rate, std::int64_t steps_taken)
    : engine_(engine), phase_(phase), steps_taken_(steps_taken) {
  const auto moment = [&](const std::string& path, const at::Tensor& weight) {
    if (!moments.has(path)) moments.set(path, at::zeros_like(weight));
    if (moments[path].sizes() != weight.sizes()) throw InputError("{} has the wrong shape", path);
    return moments[path];
  };
  // Each gradient starts on a 16-byte boundary, which Adam's vectorised form needs on a GPU.
  const auto room = [](const at::Tensor& weight) { return (weight.numel() + 3) / 4 * 4; };
  const Names paths = tensors.under(phase.trainable);
  std::int64_t size = 0;
  for (const std::string& path : paths) size += room(tensors[path]);
  flat_ = at::zeros({size + phase.statistics + control_slots}, engine.table().options());
  step_.all_gradients = flat_.narrow(0, 0, size);
  step_.statistics = flat_.narrow(0, size, phase.statistics);
  control_ = flat_.narrow(0, size + phase.statistics, control_slots);
  steps_ = at::full({}, static_cast<double>(steps_taken), flat_.options());

  std::int64_t start = 0;
  for (const std::string& path : paths) {
    const at::Tensor& weight = weights_.emplace_back(tensors[path]);
    gradients_.push_back(flat_.narrow(0, start, weight.numel()).view(weight.sizes()));
    step_.gradients[path] = gradients_.back();
    start += room(weight);
    const bool own_rate = phase.learning_rates.contains(path);
    RateGroup& group = by_rate_[own_rate ? phase.learning_rates.at(path) : learning_rate];
    group.weights.push_back(weight);
    group.gradients.push_back(gradients_.back());
    group.first_moments.push_back(moment("first/" + path, weight));
    group.second_moments.push_back(moment("second/" + path, weight));
  }
  if (phase.fused && engine.step_kernels() != nullptr) {
    fused_.emplace(engine, tensors, *phase.fused, step_.gradients, control_[loss_slot]);
    return;
  }
  for (const at::Tensor& weight : weights_) weight.requires_grad_(true);
  for (std::size_t i = 0; phase.bucket_size > 0 && i < weights_.size(); ++i)
    hooks_.push_back(
        weights_[i].register_hook([this, i](const at::Tensor& gradient) { receive(i, gradient); }));
}

Stepper::~Stepper() {
  for (std::size_t i = 0; i < hooks_.size(); ++i) weights_[i].remove_hook(hooks_[i]);
  for (const at::Tensor& weight : weights_) weight.requires_grad_(false);
}

void Stepper::receive(std::size_t weight, const at::Tensor& gradient) {
  gradients_[weight].copy_(gradient);
  received_[weight] = true;
  start_whole_buckets();
  engine_.group().make_progress();
}

// The buckets and their order depend on the sizes alone, so every rank starts the same sums.
void Stepper::start_whole_buckets() {
  const auto start_of = [&](std::size_t weight) {
    return weight == weights_.size() ? step_.all_gradients.numel()
                                     : gradients_[weight].storage_offset();
  };
  for (std::size_t first = unsent_; first > 0 && received_[first - 1];) {
    const std::int64_t size = start_of(unsent_) - start_of(--first);
    if (size < phase_.bucket_size && first > 0) continue;
    engine_.start_sum(flat_.narrow(0, start_of(first), size));
    unsent_ = first;
  }
}

std::function<StepReport()> Stepper::sum_gradients(const Batch& batch, Requests requests) {
  step_.batch = batch.index;
  step_.batches = batch.count;
  const bool in_buckets = phase_.bucket_size > 0;
  received_.assign(weights_.size(), batch.empty());
  unsent_ = weights_.size();
  if (batch.empty()) {
    flat_.zero_();
    if (in_buckets) start_whole_buckets();
  } else if (fused_) {
    control_.zero_();
    fused_->run(batch);
  } else {
    const Objective sums =
        phase_.objective ? phase_.objective(batch)
                         : Objective{summed_cross_entropy(phase_.training_logits(batch), batch)};
    if (phase_.statistics > 0) step_.statistics.copy_(sums.statistics);
    const at::Tensor loss = sums.loss.div(batch.global_size);
    const auto own = gradients_of(loss, weights_);
    for (std::size_t i = 0; !in_buckets && i < own.size(); ++i) gradients_[i].copy_(own[i]);
    control_.zero_();
    control_[loss_slot].copy_(loss.detach());
  }
  if (requests.stop) control_[stop_slot].fill_(1);
  if (requests.checkpoint) control_[checkpoint_slot].fill_(1);
  if (in_buckets) {
    TORCH_CHECK(unsent_ == 0, "a gradient never arrived");
    engine_.finish_sums();
  }
  engine_.sum(in_buckets ? flat_.slice(0, step_.all_gradients.numel()) : flat_);
  return [download = engine_.download(control_)] {
    const at::Tensor host = download();
    const float* control = host.data_ptr<float>();
    return StepReport{control[loss_slot], {control[stop_slot] > 0, control[checkpoint_slot] > 0}};
  };
}

// A weight whose gradient is zero throughout a phase keeps zero moments, and so its very bits.
void Stepper::update() {
  constexpr double first_decay = 0.9;
  constexpr double second_decay = 0.999;
  constexpr double epsilon = 1e-8;
  const c10::NoGradGuard no_gradients;
  step_.epochs = static_cast<double>(steps_taken_++) / step_.batches;
  if (phase_.before_update) phase_.before_update(step_);
  steps_.add_(1);
  const double factor =
      phase_.schedule ? phase_.schedule(static_cast<double>(steps_taken_) / step_.batches) : 1;
  for (const auto& [rate, group] : by_rate_) {
    const std::vector steps(group.weights.size(), steps_);
    if (phase_.weight_decay > 0) {
      at::_fused_adamw_(group.weights, group.gradients, group.first_moments, group.second_moments,
                        {}, steps, rate * factor, first_decay, second_decay, phase_.weight_decay,
                        epsilon, /*amsgrad=*/false, /*maximize=*/false);
    } else {
      at::_fused_adam_(group.weights, group.gradients, group.first_moments, group.second_moments,
                       {}, steps, rate * factor, first_decay, second_decay, /*weight_decay=*/0,
                       epsilon, /*amsgrad=*/false, /*maximize=*/false);
    }
  }
  if (phase_.after_update) phase_.after_update(step_);
}

std::vector<at::Tensor> gradients_of(const at::Tensor& loss,
                                     const std::vector<at::Tensor>& weights) {
  return torch::autograd::grad({loss}, weights);
}

}  // namespace kan
