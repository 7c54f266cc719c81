#include "gru/torch/classifier.hpp"

#include "gru/torch/device.hpp"

namespace kan {
namespace {

struct TorchClassifier final : Classifier {
  Array<float> logits(int task, const Documents& documents, Workspace& workspace) const override {
    if (workspace.table.width > 0) use_table(*engine, workspace.table);
    return learner->predict(task, documents);
  }

  EmbeddingTable no_words;
  std::unique_ptr<Comm> alone = make_local_comm();
  std::unique_ptr<Device> device;
  std::shared_ptr<Engine> engine;
  std::unique_ptr<Learner> learner;
};

}  // namespace

std::unique_ptr<Classifier> make_torch_classifier(
    const Settings& settings, const State& learner, int width,
    const std::function<std::unique_ptr<Learner>(const std::shared_ptr<Engine>&)>& make_learner) {
  auto classifier = std::make_unique<TorchClassifier>();
  classifier->no_words = {width, std::vector<float>(width)};
  classifier->device = choose_device(settings, *classifier->alone);
  classifier->engine = classifier->device->open(classifier->no_words, *classifier->alone);
  classifier->learner = make_learner(classifier->engine);
  classifier->learner->load(learner);
  return classifier;
}

}  // namespace kan
