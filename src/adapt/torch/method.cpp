#include "adapt/torch/method.hpp"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <malloc.h>

#include <limits>

#include "encoder/pretrained.hpp"
#include "kernels/hardware.hpp"

namespace kan::adapt {
namespace {

at::Tensor shut_out(const Task& pooled) {
  const auto classes = std::ssize(pooled.classes);
  at::Tensor hidden = at::full({classes, classes}, -1e4F);
  for (std::int64_t first = 0; const int size : pooled.parts) {
    hidden.narrow(0, first, size).narrow(1, first, size).zero_();
    first += size;
  }
  return hidden;
}

}  // namespace

Workbench::Workbench(Device& device, Comm& world) : engine(device.open(no_vectors, world)) {
  at::set_num_threads(device.threads());
  // Or each step would hand its activations' pages back, and the next wait for cleared ones.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
}

Workbench::~Workbench() {
  at::set_num_threads(1);
  malloc_trim(0);
}

Settings for_fit(Settings settings) {
  const auto options = settings.get<AdaptOptions>();
  settings.load({{"train.batch_size", std::to_string(options.batch_size)},
                 {"train.learning_rate", fmt::format("{:e}", options.step_size())},
                 {"train.max_epochs", std::to_string(options.epochs)},
                 {"train.patience", std::to_string(options.epochs)},
                 {"train.dropout", "0.0"}},
                "adapt");
  return settings;
}

Precision precision_for(const Settings& settings, const Engine& engine) {
  const Precision wanted = settings.get<HardwareOptions>().precision;
  if (wanted == Precision::bf16 || wanted == Precision::fp32) return wanted;
  if (!engine.table().is_cpu()) return Precision::bf16;
  if (settings.get<AdaptOptions>().rank > 0 && usual_cpu_precision() == Precision::int8)
    return Precision::int8;
  return native_float_precision();
}

AdaptMethod::AdaptMethod(const Settings& settings, const Inputs& inputs, Engine& engine)
    : Method(settings),
      options_(settings.get<AdaptOptions>()),
      inputs_(inputs),
      encoder_(inputs.corpus.pretrained->weights(), options_, precision_for(settings, engine),
               engine),
      centre_(engine.upload(at::tensor(at::ArrayRef(inputs.start.centre)))),
      anchors_(engine.upload(at::tensor(at::ArrayRef(inputs.anchors)).view({-1, centre_.size(0)}))),
      shut_out_(engine.upload(shut_out(inputs.pooled))) {}

void AdaptMethod::begin_task(Tensors& tensors, const NewTask& task) const {
  encoder_.start(tensors, task.key);
  tensors.set("head/weight",
              at::tensor(at::ArrayRef(inputs_.start.weight)).view({task.classes(), -1}));
  tensors.set("head/bias", at::tensor(at::ArrayRef(inputs_.start.bias)));
}

std::vector<Phase> AdaptMethod::phases(Tensors& tensors, int task) const {
  Phase phase = main_phase(tensors, task, {"head", "layers"});
  phase.name = "adapt";
  phase.objective = [this, &tensors](const Batch& batch) {
    const at::Tensor vectors = encoder_.vectors(tensors, batch);
    const at::Tensor before =
        anchors_.index_select(0, batch.engine->upload(at::tensor(at::ArrayRef(batch.documents))));
    return Objective{summed_cross_entropy(classify(tensors, vectors, batch), batch) +
                     (vectors - before).square().sum() * (options_.anchor / inputs_.spread)};
  };
  phase.before_update = [](const Step& step) { clip_norm(step.all_gradients, 1); };
  const double batches = std::ceil(1.0 * inputs_.pooled.train.size() / options_.batch_size);
  phase.schedule = [this, batches](double epochs) {
    // At the middle of the step, so that neither the first nor the last is 0.
    const double done = (epochs - 0.5 / batches) / options_.epochs;
    return done < options_.warm_up ? done / options_.warm_up : (1 - done) / (1 - options_.warm_up);
  };
  phase.weight_decay = options_.weight_decay;
  // A layer's values or so: enough to be sent at full speed, and the first go early.
  const auto width = centre_.size(0);
  phase.bucket_size = options_.rank > 0 ? 32 * width * options_.rank : 8 * width * width;
  return {phase};
}

at::Tensor AdaptMethod::logits(const Tensors& tensors, int /*task*/, const Batch& batch) const {
  return classify(tensors, encoder_.vectors(tensors, batch), batch);
}

at::Tensor AdaptMethod::classify(const Tensors& tensors, const at::Tensor& vectors,
                                 const Batch& batch) const {
  return linear(tensors, "head", vectors - centre_) + shut_out_.index_select(0, batch.labels);
}

}  // namespace kan::adapt
