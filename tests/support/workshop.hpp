#pragma once

#include <functional>

#include "base/stop.hpp"
#include "catalogue/settings.hpp"
#include "clients/family.hpp"
#include "gru/corpus.hpp"
#include "gru/family.hpp"
#include "gru/torch/device.hpp"
#include "gru/torch/learners.hpp"
#include "gru/vectors/synthetic.hpp"
#include "support/scratch.hpp"

namespace kan::test {

/// All the ranks that the test program was started on.
Comm& world();

/// A small model's surroundings: three synthetic tasks and an engine.
struct Workshop {
  explicit Workshop(const Names& assignments = {}, Comm* group = nullptr) {
    settings.load_toml(R"(
      model.hidden = 19
      
      run = { threads = 1, device = "cpu" }
      train = { batch_size = 100, max_epochs = 3, patience = 2, learning_rate = 0.01 }
    )",
                       "test");
    for (const std::string& assignment : assignments) settings.assign(assignment);
    Comm& comm = group != nullptr ? *group : *alone;
    device = choose_device(settings, comm);
    engine = device->open(corpus().table, comm);
  }

  static const Corpus& corpus() {
    static const Corpus loaded =
        load_corpus(synthetic_tasks(), {"synthetic_books", "synthetic_music", "synthetic_toys"},
                    *synthetic_vectors(), {{.keep_words = true}});
    return loaded;
  }

  static const Task& task(int index) { return std::next(corpus().tasks.begin(), index)->second; }

  [[nodiscard]] std::unique_ptr<Learner> learner(const std::string& method) const {
    return make_learner(method, settings, engine);
  }

  Settings settings = default_settings();
  std::unique_ptr<Comm> alone = make_local_comm();
  std::unique_ptr<Device> device;
  std::shared_ptr<Engine> engine;
};

/// Keeps all that a learner tells it, and can ask it to stop.
struct Recorder final : Supervisor {
  explicit Recorder(Learner& watched) : learner(watched) {}

  Requests poll(const Position& /*position*/) override { return {.stop = ++steps == stop_at_step}; }
  void record(const EpochRecord& epoch) override {
    epochs.push_back(epoch);
    after_epochs.push_back(learner.save());
  }
  void checkpoint() override { checkpoints.push_back(learner.save()); }

  void learn(int index) { learner.learn(Workshop::task(index), index, Key(index), *this); }

  Learner& learner;
  int steps = 0;
  int stop_at_step = 0;
  std::vector<EpochRecord> epochs;
  std::vector<State> after_epochs;
  std::vector<State> checkpoints;
};

/// It also checks that every rank of the world ends with the same model.
inline std::vector<float> logits_after_two_tasks(const Workshop& workshop,
                                                 const std::string& method) {
  const auto learner = workshop.learner(method);
  for (const int task : {0, 1}) Recorder(*learner).learn(task);
  const std::string checksum = learner->save().checksum();
  EXPECT_THAT(world().gather(checksum), testing::Each(checksum));
  return learner->predict(1, Workshop::task(1).test).values;
}

inline Names word_methods() {
  Names names = method_names();
  std::erase(names, analytic_method);
  return names;
}

inline Names continual_methods() {
  Names names;
  for (const MethodEntry& entry : method_catalogue()) {
    if (entry.continual && entry.name != analytic_method) names.push_back(entry.name);
  }
  return names;
}

}  // namespace kan::test
