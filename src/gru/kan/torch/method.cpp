// KAN (Ke, Liu, Wang and Shu 2020). One GRU, the knowledge base, serves every task. The
// accessibility phase chooses which of its units a task may use; the main phase trains those.
// kan-random leaves the first phase out, to show what it earns.
#include <ATen/ops/ones.h>

#include "gru/kan/options.hpp"
#include "gru/torch/learners.hpp"
#include "gru/torch/method.hpp"
#include "gru/torch/soft_mask.hpp"

namespace kan {
namespace {

class Kan final : public Method {
 public:
  Kan(const Settings& settings, bool learns_masks)
      : Method(settings), options_(settings.get<KanOptions>()), learns_masks_(learns_masks) {}

  void begin_task(Tensors& tensors, const NewTask& task) const override {
    Method::begin_task(tensors, task);
    const at::Tensor embedding = starting_embedding(task.key);
    tensors.set(task_path(task.index, "embedding"), embedding);
    const bool random = !learns_masks_ && task.index > 0;
    tensors.set(task_path(task.index, "mask"), random ? hard_mask(embedding) : at::ones({hidden_}));
    if (!learns_masks_) return;
    if (task.index == 0) add_gru(tensors, "ac/gru", hidden_, hidden_, task.key.with("ac gru"));
    if (ac_head(task.index) == "ac/head") {
      add_linear(tensors, "ac/head", hidden_, task.classes(), task.key.with("ac head"));
    }
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    Phase main = main_phase(tensors, task, {"kb", task_path(task, "head")});
    main.fused = {"kb", task_path(task, "head"), task_path(task, "mask"), options_.protect_rows};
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
    if (options_.protect_rows) knowledge.learning_units = mask;
    return linear(tensors, task_path(task, "head"), knowledge.last_states(batch) * mask);
  }

  void describe(const Tensors& tensors, int task, Key key, Findings& found) const override {
    describe_mask(tensors, task, starting_embedding(key), found);
  }

 private:
  [[nodiscard]] at::Tensor starting_embedding(Key task_key) const {
    return options_.embedding_scale *
           (normal_tensor({hidden_}, task_key.with("mask")) + options_.embedding_mean);
  }

  /// The first task's AC phase comes last, and must not spoil the head that MCL trained.
  [[nodiscard]] std::string ac_head(int task) const {
    return options_.shared_head && task > 0 ? task_path(task, "head") : "ac/head";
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
    const auto annealed = [this](const Batch& batch) {
      return annealed_sharpness(options_.s_max, batch.index, batch.count);
    };
    phase.training_logits = [logits_at, annealed](const Batch& batch) {
      return logits_at(batch, annealed(batch));
    };
    phase.fused = {.gru = "ac/gru", .head = ac_head(task), .below = {{"kb", embedding, annealed}}};
    phase.validation_logits = [this, logits_at](const Batch& batch) {
      return logits_at(batch, options_.s_max);
    };
    phase.finish = [&tensors, task, embedding] {
      // sigmoid(s_max e), rounded. The first task keeps the mask that it was trained with.
      if (task > 0) tensors.set(task_path(task, "mask"), hard_mask(tensors[embedding]));
      tensors.erase("ac/head");
    };
    if (options_.embedding_rate > 0) phase.learning_rates[embedding] = options_.embedding_rate;
    if (options_.compensate) {
      phase.before_update = [this, &tensors, embedding](const Step& step) {
        const double sharpness = annealed_sharpness(options_.s_max, step.batch, step.batches);
        step.gradients.at(embedding).mul_(
            gradient_compensation(tensors[embedding], sharpness, options_.s_max));
      };
    }
    return phase;
  }

  KanOptions options_;
  bool learns_masks_;
};

}  // namespace

std::unique_ptr<Method> make_kan(const Settings& settings) {
  return std::make_unique<Kan>(settings, true);
}

std::unique_ptr<Method> make_kan_random(const Settings& settings) {
  return std::make_unique<Kan>(settings, false);
}

}  // namespace kan
