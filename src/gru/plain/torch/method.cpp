// The two baselines that do nothing about forgetting. N-CL trains one GRU on each task in turn;
// ONE gives every task a GRU of its own.
#include "gru/torch/method.hpp"
#include "gru/torch/learners.hpp"

namespace kan {
namespace {

class Ncl : public Method {
 public:
  using Method::Method;

  [[nodiscard]] std::vector<Phase> phases(Tensors& tensors, int task) const override {
    return {plain_phase(tensors, task)};
  }
};

class One final : public Ncl {
 public:
  using Ncl::Ncl;

 protected:
  [[nodiscard]] std::string gru_path(int task) const override { return task_path(task, "kb"); }
};

}  // namespace

std::unique_ptr<Method> make_ncl(const Settings& settings) {
  return std::make_unique<Ncl>(settings);
}

std::unique_ptr<Method> make_one(const Settings& settings) {
  return std::make_unique<One>(settings);
}

}  // namespace kan
