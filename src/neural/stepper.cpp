#include "neural/stepper.hpp"

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>

namespace kan {
namespace {

enum Note : std::uint8_t { loss_note, stop_note, checkpoint_note, note_count };

}  // namespace

Stepper::Stepper(Engine& engine, const Tensors& tensors, const Phase& phase, Tensors& moments,
                 double learning_rate, std::int64_t steps_taken)
    : engine_(engine), phase_(phase), learning_rate_(learning_rate) {
  const auto moment = [&](const std::string& path, const at::Tensor& weight) {
    if (moments.under({path}).empty()) moments.set(path, at::zeros_like(weight));
    if (moments[path].sizes() != weight.sizes()) throw InputError("{} has the wrong shape", path);
    return moments[path];
  };
  // Each gradient starts on a 16-byte boundary, which Adam's vectorised form needs on a card.
  const auto room = [](const at::Tensor& weight) { return (weight.numel() + 3) / 4 * 4; };
  std::int64_t size = 0;
  for (const std::string& path : tensors.under(phase.trainable)) {
    const at::Tensor& weight = weights_.emplace_back(tensors[path]);
    first_moments_.push_back(moment("first/" + path, weight));
    second_moments_.push_back(moment("second/" + path, weight));
    size += room(weight);
  }
  flat_ = at::zeros({size + note_count}, engine.table().options());
  notes_ = flat_.narrow(0, size, note_count);
  steps_ = at::full({}, static_cast<double>(steps_taken), flat_.options());
  std::int64_t start = 0;
  for (const at::Tensor& weight : weights_) {
    gradients_.push_back(flat_.narrow(0, start, weight.numel()).view(weight.sizes()));
    start += room(weight);
    weight.requires_grad_(true);
  }
}

Stepper::~Stepper() {
  for (const at::Tensor& weight : weights_) weight.requires_grad_(false);
}

std::function<StepReport()> Stepper::sum_gradients(const Batch& batch, Wishes wishes) {
  if (batch.empty()) {
    flat_.zero_();
  } else {
    const at::Tensor loss =
        at::cross_entropy_loss(phase_.training_logits(batch), batch.labels, {}, at::Reduction::Sum)
            .div(batch.global_size);
    const auto own = torch::autograd::grad({loss}, weights_);
    for (std::size_t i = 0; i < own.size(); ++i) gradients_[i].copy_(own[i]);
    notes_.zero_();
    notes_[loss_note].copy_(loss.detach());
  }
  if (wishes.stop) notes_[stop_note].fill_(1);
  if (wishes.checkpoint) notes_[checkpoint_note].fill_(1);
  engine_.sum(flat_);
  return [download = engine_.download(notes_)] {
    const at::Tensor host = download();
    const float* notes = host.data_ptr<float>();
    return StepReport{notes[loss_note], {notes[stop_note] > 0, notes[checkpoint_note] > 0}};
  };
}

// A weight whose gradient is zero throughout a phase keeps zero moments, and so its very bits.
void Stepper::update() {
  constexpr double first_decay = 0.9;
  constexpr double second_decay = 0.999;
  constexpr double epsilon = 1e-8;
  const c10::NoGradGuard no_gradients;
  steps_.add_(1);
  at::_fused_adam_(weights_, gradients_, first_moments_, second_moments_, {},
                   std::vector(weights_.size(), steps_), learning_rate_, first_decay, second_decay,
                   /*weight_decay=*/0, epsilon, /*amsgrad=*/false, /*maximize=*/false);
}

Array<float> evaluate(Engine& engine, const Documents& documents, int classes,
                      const Logits& logits) {
  // About a full training batch, so that evaluating needs no more memory than training.
  constexpr std::size_t most_tokens = 16384;
  const c10::NoGradGuard no_gradients;
  Comm& group = engine.group();
  const auto shards = shard_evaluation(documents, most_tokens, group.rank(), group.size());
  std::vector<Download> pieces;
  for (const Batch& batch : make_batches(engine, documents, shards)) {
    pieces.push_back(engine.download(logits(batch)));
  }

  const std::size_t width = classes;
  Array<float> all{{documents.size(), classes}, std::vector<float>(documents.size() * width)};
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const Array<float> piece = to_array(pieces[i]());
    if (piece.shape.at(1) != classes) throw InputError("a head does not fit its task's classes");
    for (std::size_t row = 0; row < shards[i].documents.size(); ++row) {
      std::copy_n(&piece.values[row * width], width, &all.values[shards[i].documents[row] * width]);
    }
  }
  group.sum(all.values);
  return all;
}

}  // namespace kan
