// Elastic weight consolidation (Kirkpatrick et al. 2017). Each of the GRU's weights is held near
// its last value, as firmly as the earlier tasks depend on it.
#include <ATen/TensorOperators.h>
#include <ATen/ops/zeros_like.h>

#include "neural/fisher.hpp"
#include "neural/method.hpp"
#include "neural/methods/entries.hpp"

namespace kan {
namespace {

class Ewc final : public Method {
 public:
  explicit Ewc(const Settings& settings)
      : hidden_(settings.integer("model.hidden")),
        lambda_(settings.real("ewc.lambda")),
        group_size_(settings.integer("ewc.group_size")),
        clip_(settings.real("ewc.clip")) {}

  void begin_task(Tensors& tensors, const TaskShape& task) const override {
    if (task.index == 0) add_gru(tensors, "kb", task.input, hidden_, task.key.with("gru"));
    add_linear(tensors, task_path(task.index, "head"), hidden_, task.classes,
               task.key.with("head"));
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    Phase phase = main_phase(tensors, task, {"kb", task_path(task, "head")});
    phase.before_update = [this, &tensors, task](const Step& step) {
      for (const std::string& path : task == 0 ? Names() : tensors.under({"kb"})) {
        step.gradients.at(path).addcmul_(tensors["fisher/" + path],
                                         tensors[path] - tensors["anchor/" + path], lambda_);
      }
      if (clip_ > 0) clip_norm(step.all_gradients, clip_);
    };
    return {phase};
  }

  void end_task(Tensors& tensors, const LearnedTask& task) const override {
    const auto importance = squared_gradients(*this, tensors, {"kb"}, task, group_size_);
    for (const auto& [path, latest] : importance) {
      const at::Tensor earlier =
          task.index == 0 ? at::zeros_like(latest) : tensors["fisher/" + path];
      tensors.set("fisher/" + path, (latest + task.index * earlier) / (task.index + 1));
      tensors.set("anchor/" + path, tensors[path].clone());
    }
  }

  [[nodiscard]] at::Tensor logits(const Tensors& tensors, int task,
                                  const Batch& batch) const override {
    return linear(tensors, task_path(task, "head"), GruLayer(tensors, "kb").last_states(batch));
  }

 private:
  int hidden_;
  double lambda_;
  int group_size_;
  double clip_;
};

}  // namespace

MethodEntry ewc_entry() {
  return {"ewc",
          1.1,
          {{"ewc.lambda", 5000.0, "weight of the penalty", 0, 1e12},
           {"ewc.group_size", 20, "reviews whose mean gradient is squared", 1, 8192},
           {"ewc.clip", 100.0, "largest norm of a gradient; 0 for any", 0, 1e12}},
          make_method<Ewc>};
}

}  // namespace kan
