#include "gru/classifier.hpp"

#include "kernels/cpu_gru.hpp"

namespace kan {
namespace {

class GruClassifier final : public Classifier {
 public:
  explicit GruClassifier(Weights& weights) {
    std::shared_ptr<const GruWeights> shared;
    for (int task = 0; task < weights.tasks(); ++task) {
      const bool has_own = weights.has(task_path(task, "kb/weight_hh_l0"));
      if (!has_own && !shared) shared = std::make_shared<GruWeights>(weights.take_gru("kb"));
      grus_.push_back(
          has_own ? std::make_shared<GruWeights>(weights.take_gru(task_path(task, "kb"))) : shared);
      const std::int64_t hidden = grus_.back()->hidden();
      Array<float> head =
          weights.take(task_path(task, "head/weight"), {weights.classes[task], hidden});
      if (const std::string mask = task_path(task, "mask"); weights.has(mask))
        scale_columns(head, weights.take(mask, {hidden}).values);
      heads_.emplace_back(head, weights.take(task_path(task, "head/bias"), {head.shape[0]}).values);
    }
  }

  Array<float> logits(int task, const Documents& documents, Workspace& workspace) const override {
    return heads_[task](workspace.run(*grus_[task], documents, GruOutput::last_state));
  }

 private:
  std::vector<std::shared_ptr<const GruWeights>> grus_;
  std::vector<Linear> heads_;
};

}  // namespace

Array<float> Workspace::run(const GruWeights& weights, const Documents& documents, GruOutput output,
                            const float* projected) {
  Slot& slot = slots_[weights.activation];
  if (!slot.gru) slot.gru = make_cpu_gru(alone_, instruction_set_);
  std::vector<std::int32_t> offsets{0};
  for (int i = 0; i < documents.size(); ++i)
    offsets.push_back(offsets.back() + documents.length(i));
  const GruCall call{.input = projected != nullptr ? 0 : table.width,
                     .hidden = static_cast<int>(weights.hidden()),
                     .activation = weights.activation,
                     .weights = {weights.weight_ih.values.data(), weights.weight_hh.values.data(),
                                 weights.bias_ih.values.data(), weights.bias_hh.values.data()},
                     .same_weights = std::exchange(slot.weights, nullptr) == &weights,
                     .offsets = offsets,
                     .table = table.values.data(),
                     .table_rows = table.rows(),
                     .rows = documents.tokens(0).data(),
                     .projected = projected,
                     .output = output};
  Array<float> states{{call.output_rows(), call.hidden},
                      std::vector<float>(call.output_rows() * weights.hidden())};
  slot.gru->forward(call, states.values.data());
  slot.weights = &weights;
  return states;
}

std::unique_ptr<Classifier> make_gru_classifier(Weights& weights, const Settings& /*settings*/) {
  return std::make_unique<GruClassifier>(weights);
}

}  // namespace kan
