#include <cmath>

#include "gru/family.hpp"
#include "gru/srk/options.hpp"

namespace kan {
namespace {

Array<float> join_columns(const Array<float>& left, const Array<float>& right) {
  Array<float> joined{{left.shape[0], left.shape[1] + right.shape[1]}, {}};
  joined.values.reserve(left.values.size() + right.values.size());
  for (std::int64_t row = 0; row < left.shape[0]; ++row) {
    for (const Array<float>* side : {&left, &right}) {
      const auto first = side->values.begin() + row * side->shape[1];
      joined.values.insert(joined.values.end(), first, first + side->shape[1]);
    }
  }
  return joined;
}

class SrkClassifier final : public Classifier {
 public:
  explicit SrkClassifier(Weights& weights)
      : retention_(weights.take_gru("krn")),
        learning_(weights.take_gru("fln")),
        gate_(weights.take_linear("gate", 2 * retention_.hidden(), retention_.hidden())),
        hidden_(weights.take_linear("classifier/hidden", retention_.hidden())) {
    if (learning_.hidden() != retention_.hidden())
      throw InputError("its two GRUs do not fit each other");
    retention_.activation = Activation::leaky_clip;
    const State shared = weights.tensors.extract("classifier/output");
    for (int task = 0; task < weights.tasks(); ++task) {
      const std::string head = task_path(task, "head");
      if (!weights.has(head + "/bias")) weights.tensors.nest(head, shared);
      heads_.push_back(weights.take_linear(head, hidden_.outputs(), weights.classes[task]));
    }
  }

  Array<float> logits(int task, const Documents& documents, Workspace& workspace) const override {
    const Array<float> retained = workspace.run(retention_, documents, GruOutput::last_state);
    const Array<float> learned = workspace.run(learning_, documents, GruOutput::last_state);
    Array<float> mixed = gate_(join_columns(retained, learned));
    for (std::size_t i = 0; i < mixed.values.size(); ++i) {
      const float gate = 1 / (1 + std::exp(-mixed.values[i]));
      mixed.values[i] = gate * retained.values[i] + (1 - gate) * learned.values[i];
    }
    Array<float> units = hidden_(mixed);
    for (float& unit : units.values)
      unit *= unit < 0 ? static_cast<float>(SrkOptions::classifier_leak) : 1;
    return heads_[task](units);
  }

 private:
  GruWeights retention_, learning_;
  Linear gate_, hidden_;
  std::vector<Linear> heads_;
};

}  // namespace

std::unique_ptr<Classifier> make_srk_classifier(Weights& weights, const Settings& /*settings*/) {
  return std::make_unique<SrkClassifier>(weights);
}

}  // namespace kan
