// Hard attention to the task (Serrà et al. 2018), adapted to a GRU. Each task claims some units,
// and the weights between claimed units never change again.
#include <ATen/ops/zeros.h>

#include "gru/hat/options.hpp"
#include "gru/torch/learners.hpp"
#include "gru/torch/method.hpp"
#include "gru/torch/soft_mask.hpp"

namespace kan {
namespace {

class Hat final : public Method {
 public:
  explicit Hat(const Settings& settings) : Method(settings), options_(settings.get<HatOptions>()) {}

  void begin_task(Tensors& tensors, const NewTask& task) const override {
    Method::begin_task(tensors, task);
    if (task.index == 0) tensors.set("claimed", at::zeros({hidden_}));
    tensors.set(task_path(task.index, "embedding"), starting_embedding(task.key));
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    const std::string embedding = task_path(task, "embedding");
    Phase phase = main_phase(tensors, task, {"kb", task_path(task, "head"), embedding});
    phase.training_logits = [this, &tensors, task, embedding](const Batch& batch) {
      const double sharpness = annealed_sharpness(options_.s_max, batch.index, batch.count);
      return masked_logits(tensors, task, batch, (sharpness * tensors[embedding]).sigmoid());
    };
    phase.learning_rates[embedding] = options_.embedding_rate;
    phase.before_update = [this, &tensors, embedding](const Step& step) {
      protect_claimed_weights(tensors["claimed"], step);
      adjust_embedding_gradient(tensors[embedding], 1 - tensors["claimed"],
                                step.gradients.at(embedding), step);
      if (options_.clip > 0) clip_norm(step.all_gradients, options_.clip);
    };
    phase.after_update = [&tensors, embedding](const Step& /*step*/) {
      constexpr double saturated = 6;
      tensors[embedding].clamp_(-saturated, saturated);
    };
    phase.finish = [&tensors, task, embedding] {
      const at::Tensor mask = hard_mask(tensors[embedding]);
      tensors.set(task_path(task, "mask"), mask);
      tensors.set("claimed", tensors["claimed"].maximum(mask));
    };
    return {phase};
  }

  [[nodiscard]] at::Tensor logits(const Tensors& tensors, int task,
                                  const Batch& batch) const override {
    return masked_logits(tensors, task, batch, hard_mask(tensors[task_path(task, "embedding")]));
  }

  void describe(const Tensors& tensors, int task, Key key, Findings& found) const override {
    describe_mask(tensors, task, starting_embedding(key), found);
  }

 private:
  [[nodiscard]] at::Tensor starting_embedding(Key task_key) const {
    return normal_tensor({hidden_}, task_key.with("mask"));
  }

  /// Masks both places where the state is read. Otherwise a free unit would change in a later task
  /// and feed the claimed ones.
  static at::Tensor masked_logits(const Tensors& tensors, int task, const Batch& batch,
                                  const at::Tensor& mask) {
    GruLayer gru(tensors, "kb");
    gru.weight_hh = gru.weight_hh * mask;
    return linear(tensors, task_path(task, "head"), gru.last_states(batch) * mask);
  }

  /// The factors are 0 or 1 and Adam starts afresh, so what gets no gradient gets no update.
  static void protect_claimed_weights(const at::Tensor& claimed, const Step& step) {
    const at::Tensor rows = claimed.repeat({3});
    step.gradients.at("kb/bias_ih_l0").mul_(1 - rows);
    step.gradients.at("kb/bias_hh_l0").mul_(1 - rows);
    step.gradients.at("kb/weight_ih_l0").mul_(1 - rows.unsqueeze(1));
    step.gradients.at("kb/weight_hh_l0").mul_(1 - rows.unsqueeze(1) * claimed);
  }

  /// Adds the gradient of the penalty on the share of free units taken, and compensates.
  void adjust_embedding_gradient(const at::Tensor& embedding, const at::Tensor& free,
                                 const at::Tensor& gradient, const Step& step) const {
    const double sharpness = annealed_sharpness(options_.s_max, step.batch, step.batches);
    const at::Tensor mask = (sharpness * embedding).sigmoid();
    gradient.add_(sharpness * mask * (1 - mask) * free / free.sum().clamp_min(1), options_.lambda);
    gradient.mul_(gradient_compensation(embedding, sharpness, options_.s_max));
  }

  HatOptions options_;
};

}  // namespace

std::unique_ptr<Method> make_hat(const Settings& settings) {
  return std::make_unique<Hat>(settings);
}

}  // namespace kan
