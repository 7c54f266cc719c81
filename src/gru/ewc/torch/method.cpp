// Elastic weight consolidation (Kirkpatrick et al. 2017). Each of the GRU's weights is held near
// its last value, as firmly as the earlier tasks depend on it.
#include <ATen/TensorOperators.h>
#include <ATen/ops/zeros_like.h>

#include "gru/ewc/options.hpp"
#include "gru/ewc/torch/fisher.hpp"
#include "gru/torch/learners.hpp"
#include "gru/torch/method.hpp"

namespace kan {
namespace {

class Ewc final : public Method {
 public:
  explicit Ewc(const Settings& settings) : Method(settings), options_(settings.get<EwcOptions>()) {}

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    Phase phase = plain_phase(tensors, task);
    phase.before_update = [this, &tensors, task](const Step& step) {
      for (const std::string& path : task == 0 ? Names() : tensors.under({"kb"})) {
        step.gradients.at(path).addcmul_(
            tensors["fisher/" + path], tensors[path] - tensors["anchor/" + path], options_.lambda);
      }
      if (options_.clip > 0) clip_norm(step.all_gradients, options_.clip);
    };
    return {phase};
  }

  void end_task(Tensors& tensors, const LearnedTask& task) const override {
    const auto importance = squared_gradients(*this, tensors, {"kb"}, task, options_.group_size);
    for (const auto& [path, latest] : importance) {
      const at::Tensor earlier =
          task.index == 0 ? at::zeros_like(latest) : tensors["fisher/" + path];
      tensors.set("fisher/" + path, (latest + task.index * earlier) / (task.index + 1));
      tensors.set("anchor/" + path, tensors[path].clone());
    }
  }

 private:
  EwcOptions options_;
};

}  // namespace

std::unique_ptr<Method> make_ewc(const Settings& settings) {
  return std::make_unique<Ewc>(settings);
}

}  // namespace kan
