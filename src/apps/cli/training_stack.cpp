#include "apps/cli/training_stack.hpp"

#include "analysis/domains/train_doc.hpp"
#include "methods/train.hpp"
#include "train/torch/classifier.hpp"
#include "train/torch/device.hpp"
#include "update/update.hpp"

namespace kan::cli {

std::unique_ptr<Job> join_job(std::span<char*> /*arguments*/) {
  prepare_cuda_environment();
  return join_mpi_job();
}

void require_training_stack() {}

EncodingTeam make_torch_team(const Settings& settings, Comm& world) {
  return choose_device(settings, world)->encoding_team(world);
}

UpdateReport update_by_training(UpdateStart start, Comm& world) {
  return update_model(std::move(start), world);
}

std::unique_ptr<Classifier> make_torch_method(const std::string& method, const Settings& settings,
                                              const State& learner, int width) {
  return make_torch_classifier(settings, learner, width, [&](const auto& engine) {
    return make_learner(method, settings, engine);
  });
}

std::unique_ptr<Classifier> make_torch_doc(const Settings& settings, const State& model) {
  return make_torch_classifier(
      settings, model, 1, [&](const auto& engine) { return doc::make_network(settings, engine); });
}

}  // namespace kan::cli
