#include "gru/family.hpp"

namespace kan {

// Each task gets a copy of the GRU whose closed units feed nothing.
std::unique_ptr<Classifier> make_hat_classifier(Weights& weights, const Settings& settings) {
  const State shared = weights.tensors.extract("kb");
  for (int task = 0; task < weights.tasks(); ++task) {
    weights.tensors.nest(task_path(task, "kb"), shared);
    const std::string path = task_path(task, "kb/weight_hh_l0");
    const auto& mask = weights.tensors.get<Array<float>>(task_path(task, "mask")).values;
    Array<float> recurrent = weights.take(path, {Weights::any, std::ssize(mask)});
    scale_columns(recurrent, mask);
    weights.tensors.set(path, std::move(recurrent));
  }
  return make_gru_classifier(weights, settings);
}

}  // namespace kan
