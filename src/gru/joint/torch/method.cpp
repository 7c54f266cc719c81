// One GRU with a head for each task, trained on all tasks' text at once. It is not continual, and
// shows what a continual method could hope for.
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full_like.h>

#include <limits>

#include "gru/torch/learners.hpp"
#include "gru/torch/method.hpp"

namespace kan {
namespace {

class Joint final : public Method {
 public:
  using Method::Method;

  void begin_task(Tensors& tensors, const NewTask& pooled) const override {
    add_gru(tensors, "kb", pooled.input, hidden_, pooled.key.with("gru"));
    for (int task = 0; task < std::ssize(pooled.data.parts); ++task) {
      add_linear(tensors, task_path(task, "head"), hidden_, pooled.data.parts[task],
                 pooled.key.with("head").with(task));
    }
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int /*task*/) const override {
    std::vector<at::Tensor> owners;
    for (int task = 0; tensors.has(task_path(task, "head/bias")); ++task) {
      owners.push_back(at::full_like(tensors[task_path(task, "head/bias")], task));
    }
    // A pooled label says which task a review is from, and only that task's classes compete.
    const Logits pooled = [&tensors, tasks = owners.size(),
                           owner = at::cat(owners)](const Batch& batch) {
      const at::Tensor states = GruLayer(tensors, "kb").last_states(batch);
      std::vector<at::Tensor> heads(tasks);
      for (int task = 0; task < std::ssize(heads); ++task) {
        heads[task] = linear(tensors, task_path(task, "head"), states);
      }
      const at::Tensor foreign = owner.index_select(0, batch.labels).unsqueeze(1) != owner;
      return at::cat(heads, 1).masked_fill(foreign, std::numeric_limits<float>::lowest());
    };
    return {{"mcl", {"kb", "tasks"}, pooled, pooled}};
  }
};

}  // namespace

std::unique_ptr<Method> make_joint(const Settings& settings) {
  return std::make_unique<Joint>(settings);
}

}  // namespace kan
