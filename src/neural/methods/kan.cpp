// KAN (Ke, Liu, Wang and Shu 2020). One GRU, the knowledge base, serves every task. The
// accessibility phase chooses which of its units a task may use; the main phase trains those.
// kan-random leaves the first phase out, to show what it earns.
#include <ATen/ops/ones.h>

#include "neural/method.hpp"
#include "neural/methods/entries.hpp"
#include "neural/methods/soft_mask.hpp"

namespace kan {
namespace {

class Kan final : public Method {
 public:
  Kan(const Settings& settings, bool learns_masks)
      : learns_masks_(learns_masks),
        hidden_(settings.integer("model.hidden")),
        s_max_(settings.real("kan.s_max")),
        protect_rows_(settings.flag("kan.protect_rows")),
        embedding_mean_(settings.real("kan.embedding_mean")),
        embedding_scale_(settings.real("kan.embedding_scale")),
        embedding_rate_(settings.real("kan.embedding_learning_rate")),
        compensate_(settings.flag("kan.compensate")),
        shared_head_(settings.flag("kan.shared_head")) {}

  void begin_task(Tensors& tensors, const TaskShape& task) const override {
    if (task.index == 0) add_gru(tensors, "kb", task.input, hidden_, task.key.with("gru"));
    add_linear(tensors, task_path(task.index, "head"), hidden_, task.classes,
               task.key.with("head"));
    const at::Tensor embedding = starting_embedding(task.key);
    tensors.set(task_path(task.index, "embedding"), embedding);
    const bool random = !learns_masks_ && task.index > 0;
    tensors.set(task_path(task.index, "mask"), random ? hard_mask(embedding) : at::ones({hidden_}));
    if (!learns_masks_) return;
    if (task.index == 0) add_gru(tensors, "ac/gru", hidden_, hidden_, task.key.with("ac gru"));
    if (ac_head(task.index) == "ac/head") {
      add_linear(tensors, "ac/head", hidden_, task.classes, task.key.with("ac head"));
    }
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    const Phase main = main_phase(tensors, task, {"kb", task_path(task, "head")});
    if (!learns_masks_) return {main};
    const Phase accessibility = accessibility_phase(tensors, task);
    // Before the first task the knowledge base holds nothing to choose from.
    if (task == 0) return {main, accessibility};
    return {accessibility, main};
  }

  [[nodiscard]] at::Tensor logits(const Tensors& tensors, int task,
                                  const Batch& batch) const override {
    const at::Tensor& mask = tensors[task_path(task, "mask")];
    GruLayer knowledge(tensors, "kb");
    // Masking the output is not enough: a closed unit still feeds the open ones.
    if (protect_rows_) knowledge.learning_units = mask;
    return linear(tensors, task_path(task, "head"), knowledge.last_states(batch) * mask);
  }

  [[nodiscard]] at::Tensor starting_embedding(Key task_key) const override {
    return embedding_scale_ * (normal_tensor({hidden_}, task_key.with("mask")) + embedding_mean_);
  }

 private:
  /// The first task's AC phase comes last, and must not spoil the head that MCL trained.
  [[nodiscard]] std::string ac_head(int task) const {
    return shared_head_ && task > 0 ? task_path(task, "head") : "ac/head";
  }

  [[nodiscard]] Phase accessibility_phase(Tensors& tensors, int task) const {
    const std::string embedding = task_path(task, "embedding");
    const auto logits_at = [&tensors, embedding, head = ac_head(task)](const Batch& batch,
                                                                       double sharpness) {
      const at::Tensor knowledge = GruLayer(tensors, "kb").all_states(batch);
      GruLayer reader(tensors, "ac/gru");
      // W (h * a) = (W * a) h: the mask gets its gradient with no pass back to the inputs.
      reader.weight_ih = reader.weight_ih * (sharpness * tensors[embedding]).sigmoid();
      return linear(tensors, head, reader.last_states(batch, knowledge));
    };
    Phase phase{.name = "ac", .trainable = {"ac", embedding, ac_head(task)}};
    phase.training_logits = [this, logits_at](const Batch& batch) {
      return logits_at(batch, annealed_sharpness(s_max_, batch.index, batch.count));
    };
    phase.validation_logits = [this, logits_at](const Batch& batch) {
      return logits_at(batch, s_max_);
    };
    phase.finish = [&tensors, task, embedding] {
      // sigmoid(s_max e), rounded. The first task keeps the mask that it was trained with.
      if (task > 0) tensors.set(task_path(task, "mask"), hard_mask(tensors[embedding]));
      tensors.erase("ac/head");
    };
    if (embedding_rate_ > 0) phase.learning_rates[embedding] = embedding_rate_;
    if (compensate_) {
      phase.before_update = [this, &tensors, embedding](const Step& step) {
        const double sharpness = annealed_sharpness(s_max_, step.batch, step.batches);
        step.gradients.at(embedding).mul_(
            gradient_compensation(tensors[embedding], sharpness, s_max_));
      };
    }
    return phase;
  }

  bool learns_masks_;
  int hidden_;
  double s_max_;
  bool protect_rows_;
  double embedding_mean_;
  double embedding_scale_;
  double embedding_rate_;
  bool compensate_;
  bool shared_head_;
};

std::vector<Option> kan_options() {
  return {
      {"kan.s_max", 140.0, "the soft mask's final sharpness", 1, 1e6},
      {"kan.protect_rows", true,
       "hold still the weights that feed a closed unit; false masks only its output"},
      {"kan.embedding_scale", 1.0, "deviation of a task embedding's random start", 1e-9, 10},
      {"kan.embedding_mean", 0.0, "its mean, in deviations; 1 opens 84% of the units", -5, 5},
      {"kan.embedding_learning_rate", 0.0, "its own step size; 0 for train.learning_rate", 0, 10},
      {"kan.compensate", false, "scale its gradient as HAT does"},
      {"kan.shared_head", false, "let AC train the task's head instead of one of its own"},
  };
}

}  // namespace

MethodEntry kan_entry() { return {"kan", 2.3, kan_options(), make_method<Kan, true>}; }

MethodEntry kan_random_entry() {
  return {"kan-random", 0.85, kan_options(), make_method<Kan, false>};
}

}  // namespace kan
