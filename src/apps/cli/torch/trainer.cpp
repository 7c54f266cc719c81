#include "apps/cli/torch/commands.hpp"
#include "gru/family.hpp"
#include "gru/torch/classifier.hpp"
#include "gru/torch/device.hpp"
#include "gru/torch/learners.hpp"
#include "gru/torch/update.hpp"
#include "papers/domains/torch/doc_training.hpp"

namespace kan::cli {

std::unique_ptr<Job> join_job() {
  train.provide(train_experiment);
  adapt_command.provide(adapt_encoder);
  bench_training.provide(time_training);
  bench_adapting.provide(time_adapting);
  domains_benchmark.provide(compare_domain_systems);

  update_by_training.provide(update_model);
  train_doc.provide(doc::train_resumably);
  make_torch_team.provide([](const Settings& settings, Comm& world) {
    return choose_device(settings, world)->encoding_team(world);
  });
  make_torch_method.provide(
      [](const std::string& method, const Settings& settings, const State& learner, int width) {
        return make_torch_classifier(settings, learner, width, [&](const auto& engine) {
          return make_learner(method, settings, engine);
        });
      });
  make_torch_doc.provide([](const Settings& settings, const State& model) {
    return make_torch_classifier(settings, model, 1, [&](const auto& engine) {
      return doc::make_network(settings, engine);
    });
  });

  prepare_cuda_environment();
  return join_mpi_job();
}

}  // namespace kan::cli
