// KAN (Ke, Liu, Wang and Shu 2020). One GRU, the knowledge base, serves every task. The
// accessibility phase chooses which of its units a task may use; the main phase trains those.
#include <ATen/TensorOperators.h>
#include <ATen/ops/ones.h>

#include "neural/method.hpp"
#include "neural/methods/annealing.hpp"
#include "neural/methods/entries.hpp"

namespace kan {
namespace {

class Kan final : public Method {
 public:
  explicit Kan(const Settings& settings)
      : hidden_(settings.integer("model.hidden")),
        s_max_(settings.real("kan.s_max")),
        protect_rows_(settings.flag("kan.protect_rows")) {}

  void begin_task(Tensors& tensors, const TaskShape& task) const override {
    if (task.index == 0) {
      add_gru(tensors, "kb", task.input, hidden_, task.key.with("gru"));
      add_gru(tensors, "ac/gru", hidden_, hidden_, task.key.with("ac gru"));
    }
    add_linear(tensors, task_path(task.index, "head"), hidden_, task.classes,
               task.key.with("head"));
    add_linear(tensors, "ac/head", hidden_, task.classes, task.key.with("ac head"));
    tensors.set(task_path(task.index, "embedding"),
                normal_tensor({hidden_}, task.key.with("mask")));
    tensors.set(task_path(task.index, "mask"), at::ones({hidden_}));
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    const Phase main = main_phase(tensors, task, {"kb", task_path(task, "head")});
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

 private:
  [[nodiscard]] Phase accessibility_phase(Tensors& tensors, int task) const {
    const std::string embedding = task_path(task, "embedding");
    const auto logits_at = [&tensors, embedding](const Batch& batch, double sharpness) {
      const at::Tensor knowledge = GruLayer(tensors, "kb").all_states(batch);
      GruLayer reader(tensors, "ac/gru");
      // W (h * a) = (W * a) h: the mask gets its gradient with no pass back to the inputs.
      reader.weight_ih = reader.weight_ih * (sharpness * tensors[embedding]).sigmoid();
      return linear(tensors, "ac/head", reader.last_states(batch, knowledge));
    };
    return {
        .name = "ac",
        .trainable = {"ac", embedding},
        .training_logits =
            [this, logits_at](const Batch& batch) {
              return logits_at(batch, annealed_sharpness(s_max_, batch.index, batch.count));
            },
        .validation_logits = [this,
                              logits_at](const Batch& batch) { return logits_at(batch, s_max_); },
        .finish =
            [&tensors, task, embedding] {
              // sigmoid(s_max e), rounded. The first task keeps the mask that it was trained with.
              if (task > 0)
                tensors.set(task_path(task, "mask"), (tensors[embedding] > 0).to(at::kFloat));
              tensors.erase("ac/head");
            },
    };
  }

  int hidden_;
  double s_max_;
  bool protect_rows_;
};

}  // namespace

MethodEntry kan_entry() {
  return {
      .name = "kan",
      .cost = 2.3,
      .options = {{"kan.s_max", 140.0, "the soft mask's final sharpness", 1, 1e6},
                  {"kan.protect_rows", true,
                   "hold still the weights that feed a closed unit; false masks only its output"}},
      .make = [](const Settings& settings) -> std::unique_ptr<Method> {
        return std::make_unique<Kan>(settings);
      },
  };
}

}  // namespace kan
