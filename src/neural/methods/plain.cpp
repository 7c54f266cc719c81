// The two baselines that do nothing about forgetting. N-CL trains one GRU on each task in turn;
// ONE gives every task a GRU of its own.
#include "neural/method.hpp"
#include "neural/methods/entries.hpp"

namespace kan {
namespace {

class Plain final : public Method {
 public:
  Plain(const Settings& settings, bool shares_gru)
      : hidden_(settings.integer("model.hidden")), shares_gru_(shares_gru) {}

  void begin_task(Tensors& tensors, const TaskShape& task) const override {
    if (task.index == 0 || !shares_gru_) {
      add_gru(tensors, gru_path(task.index), task.input, hidden_, task.key.with("gru"));
    }
    add_linear(tensors, task_path(task.index, "head"), hidden_, task.classes,
               task.key.with("head"));
  }

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    return {main_phase(tensors, task, {gru_path(task), task_path(task, "head")})};
  }

  [[nodiscard]] at::Tensor logits(const Tensors& tensors, int task,
                                  const Batch& batch) const override {
    return linear(tensors, task_path(task, "head"),
                  GruLayer(tensors, gru_path(task)).last_states(batch));
  }

 private:
  [[nodiscard]] std::string gru_path(int task) const {
    return shares_gru_ ? "kb" : task_path(task, "kb");
  }

  int hidden_;
  bool shares_gru_;
};

}  // namespace

MethodEntry ncl_entry() { return {"ncl", 1, {}, make_method<Plain, true>}; }
MethodEntry one_entry() { return {"one", 1, {}, make_method<Plain, false>}; }

}  // namespace kan
