// Orthogonal weights modification (Zeng et al. 2019), adapted to a GRU. Every update is projected
// away from the inputs met so far, so that it changes little of what they give.
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/eye.h>

#include <array>
#include <cmath>

#include "gru/owm/options.hpp"
#include "gru/torch/learners.hpp"
#include "gru/torch/method.hpp"

namespace kan {
namespace {

/// The three gates read the same inputs, so one projector serves all their rows.
struct Side {
  std::string weight, bias, projector;
  double final_alpha;

  /// [weights, bias], which multiplies [input, 1].
  [[nodiscard]] at::Tensor matrix(const Tensors& tensors) const {
    return at::cat({tensors[weight], tensors[bias].unsqueeze(1)}, 1).to(at::kDouble);
  }

  void absorb(const Tensors& tensors, const at::Tensor& mean_input, double budget_used) const {
    const at::Tensor input = at::cat({mean_input, mean_input.new_ones({1})}).to(at::kDouble);
    const at::Tensor gain = tensors[projector].mv(input);
    const double alpha = std::pow(final_alpha, budget_used);
    tensors[projector].sub_(gain.outer(gain) / (alpha + input.dot(gain)));
  }

  /// Adam's update, not the gradient: its scaling would turn a projected gradient back.
  void project_update(const Tensors& tensors, const at::Tensor& before) const {
    const at::Tensor after = before.addmm(matrix(tensors) - before, tensors[projector]);
    tensors[weight].copy_(after.slice(1, 0, -1));
    tensors[bias].copy_(after.select(1, -1));
  }
};

class Owm final : public Method {
 public:
  explicit Owm(const Settings& settings) : Method(settings), options_(settings.get<OwmOptions>()) {}

  void begin_task(Tensors& tensors, const NewTask& task) const override {
    Method::begin_task(tensors, task);
    if (task.index > 0) return;
    tensors.set("projector/input", at::eye(task.input + 1, at::kDouble));
    tensors.set("projector/state", at::eye(hidden_ + 1, at::kDouble));
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    const std::int64_t input = tensors["kb/weight_ih_l0"].size(1);
    Phase phase = main_phase(tensors, task, {"kb", task_path(task, "head")});
    phase.also_restored = {"projector"};
    phase.statistics = static_cast<int>(input) + hidden_ + 1;
    phase.objective = [&tensors, task](const Batch& batch) {
      return objective(tensors, task, batch);
    };

    const auto before = std::make_shared<std::array<at::Tensor, 2>>();
    phase.before_update = [this, &tensors, input, before](const Step& step) {
      const auto sums = step.statistics.split_with_sizes({input, hidden_, 1});
      for (std::size_t i = 0; i < sides_.size(); ++i) {
        sides_.at(i).absorb(tensors, sums[i] / sums[2],
                            std::min(1.0, step.epochs / options_.epoch_budget));
        before->at(i) = sides_.at(i).matrix(tensors);
      }
    };
    phase.after_update = [this, &tensors, before](const Step& /*step*/) {
      for (std::size_t i = 0; i < sides_.size(); ++i) {
        sides_.at(i).project_update(tensors, before->at(i));
      }
    };
    return {phase};
  }

 private:
  /// With the sums of the inputs and of the states that enter a step, and the number of steps.
  static Objective objective(const Tensors& tensors, int task, const Batch& batch) {
    const at::Tensor states = GruLayer(tensors, "kb").all_states(batch);
    const at::Tensor last = states.index_select(0, batch.last_tokens);
    return {summed_cross_entropy(linear(tensors, task_path(task, "head"), last), batch),
            at::cat({dropped_words(batch).sum(0), states.detach().sum(0) - last.detach().sum(0),
                     states.new_full({1}, states.size(0))})};
  }

  OwmOptions options_;
  std::array<Side, 2> sides_{
      Side{"kb/weight_ih_l0", "kb/bias_ih_l0", "projector/input", options_.input_alpha},
      Side{"kb/weight_hh_l0", "kb/bias_hh_l0", "projector/state", options_.state_alpha}};
};

}  // namespace

std::unique_ptr<Method> make_owm(const Settings& settings) {
  return std::make_unique<Owm>(settings);
}

}  // namespace kan
