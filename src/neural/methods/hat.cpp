// Hard attention to the task (Serrà et al. 2018), adapted to a GRU. Each task claims some units,
// and the weights between claimed units never change again.
#include <ATen/ops/zeros.h>

#include "neural/method.hpp"
#include "neural/methods/entries.hpp"
#include "neural/methods/soft_mask.hpp"

namespace kan {
namespace {

class Hat final : public Method {
 public:
  explicit Hat(const Settings& settings)
      : hidden_(settings.integer("model.hidden")),
        lambda_(settings.real("hat.lambda")),
        s_max_(settings.real("hat.s_max")),
        clip_(settings.real("hat.clip")),
        embedding_rate_(settings.real("hat.embedding_learning_rate")) {}

  void begin_task(Tensors& tensors, const TaskShape& task) const override {
    if (task.index == 0) {
      add_gru(tensors, "kb", task.input, hidden_, task.key.with("gru"));
      tensors.set("claimed", at::zeros({hidden_}));
    }
    add_linear(tensors, task_path(task.index, "head"), hidden_, task.classes,
               task.key.with("head"));
    tensors.set(task_path(task.index, "embedding"), starting_embedding(task.key));
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    const std::string embedding = task_path(task, "embedding");
    Phase phase = main_phase(tensors, task, {"kb", task_path(task, "head"), embedding});
    phase.training_logits = [this, &tensors, task, embedding](const Batch& batch) {
      const double sharpness = annealed_sharpness(s_max_, batch.index, batch.count);
      return masked_logits(tensors, task, batch, (sharpness * tensors[embedding]).sigmoid());
    };
    phase.learning_rates[embedding] = embedding_rate_;
    phase.before_update = [this, &tensors, embedding](const Step& step) {
      protect_claimed_weights(tensors["claimed"], step);
      adjust_embedding_gradient(tensors[embedding], 1 - tensors["claimed"],
                                step.gradients.at(embedding), step);
      if (clip_ > 0) clip_norm(step.all_gradients, clip_);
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

  [[nodiscard]] at::Tensor starting_embedding(Key task_key) const override {
    return normal_tensor({hidden_}, task_key.with("mask"));
  }

 private:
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
    const double sharpness = annealed_sharpness(s_max_, step.batch, step.batches);
    const at::Tensor mask = (sharpness * embedding).sigmoid();
    gradient.add_(sharpness * mask * (1 - mask) * free / free.sum().clamp_min(1), lambda_);
    gradient.mul_(gradient_compensation(embedding, sharpness, s_max_));
  }

  int hidden_;
  double lambda_;
  double s_max_;
  double clip_;
  double embedding_rate_;
};

}  // namespace

MethodEntry hat_entry() {
  return {"hat",
          1.1,
          {{"hat.lambda", 0.75, "weight of the penalty on taking free units", 0, 1e6},
           {"hat.s_max", 400.0, "the soft mask's final sharpness", 1, 1e6},
           {"hat.clip", 10'000.0, "largest norm of a gradient; 0 for any", 0, 1e12},
           {"hat.embedding_learning_rate", 0.05, "step size of a task's embedding", 1e-12, 10}},
          make_method<Hat>};
}

}  // namespace kan
