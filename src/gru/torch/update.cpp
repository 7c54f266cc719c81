#include "gru/torch/update.hpp"

#include <numeric>

#include "base/log.hpp"
#include "gru/torch/device.hpp"
#include "gru/torch/learners.hpp"
#include "gru/update_inputs.hpp"
#include "model/learning/update_folder.hpp"
#include "model/options.hpp"

namespace kan {
namespace {

class Update {
 public:
  Update(UpdateInputs& inputs, Comm& world)
      : inputs_(inputs),
        world_(world),
        task_(inputs.corpus.tasks.at(inputs.request.task)),
        index_(static_cast<int>(inputs.model.identity.tasks.size())),
        folder_(inputs.path, version_of, inputs.parent, inputs.goal),
        device_(choose_device(inputs.settings, world)) {}

  UpdateReport run() {
    together(world_, [&] {
      if (!world_.leads()) return;
      folder_.lock();
      log_audit(inputs_.corpus);
      log::info("learning {} with {}, on {}", task_.name, inputs_.goal.id.method,
                device_->describe());
    });
    const std::shared_ptr<Engine> engine = device_->open(inputs_.corpus.table, world_);
    UpdateReport report{.method = inputs_.goal.id.method, .classes = task_.classes};
    // New settings are part of the update, so the scores before it are taken without them.
    if (!inputs_.checks.empty()) {
      Settings before = inputs_.settings;
      before.load(
          inputs_.method->recorded_settings(inputs_.model.identity, inputs_.origin).spelled(),
          inputs_.origin);
      load_learner(before, engine);
    }
    for (const auto& [task, documents] : inputs_.checks) {
      report.checks.push_back(
          {inputs_.goal.tasks[task].name, documents.size(), score(task, documents)});
    }

    load_learner(inputs_.settings, engine);
    UpdateSupervisor supervisor(*learner_, folder_, inputs_.settings.get<JobOptions>(), world_);
    supervisor.resume();
    // Counting updates, not tasks, gives a task that is learned again a fresh start.
    const auto updates = static_cast<int>(inputs_.model.lineage.updates.size());
    const int seed = inputs_.settings.get<SeededOptions>().seed;
    learner_->learn(task_, index_, task_key(seed, inputs_.goal.id.sequence, updates), supervisor);

    judge(report);
    StoredModel model = result(report.update);
    report.tasks = model.task_names();
    together(world_, [&] {
      if (!world_.leads() || !report.saved) return;

      folder_.commit([&] {
        if (inputs_.vectors.place.empty()) {
          save_model_and_vectors(inputs_.path, std::move(model), *inputs_.vectors.vectors);
        } else {
          save_model(inputs_.path, std::move(model));
        }
      });
    });
    return report;
  }

 private:
  void load_learner(const Settings& settings, const std::shared_ptr<Engine>& engine) {
    learner_ = make_learner(inputs_.goal.id.method, settings, engine);
    together(world_, [&] { learner_->load(inputs_.model.learner); });
  }

  double score(int task, const Documents& documents) {
    return accuracy(learner_->predict(task, documents), documents);
  }

  void judge(UpdateReport& report) {
    report.update = describe_update(*learner_, task_, index_);
    inputs_.stamp(report.update);
    if (task_.test.size() > 0) report.test_accuracy = score(index_, task_.test);

    for (std::size_t i = 0; i < inputs_.checks.size(); ++i) {
      const auto& [task, documents] = inputs_.checks[i];
      report.checks[i].after = score(task == task_.replaces ? index_ : task, documents);
    }
    inputs_.weigh_checks(report);
  }

  [[nodiscard]] StoredModel result(const TaskUpdate& update) const {
    StoredModel model{inputs_.goal, inputs_.model.lineage, learner_->save()};
    model.lineage.updates.push_back(update);
    std::vector<int> kept(index_ + 1);
    std::iota(kept.begin(), kept.end(), 0);
    if (std::erase(kept, task_.replaces) > 0) model.keep_tasks(kept);
    return model;
  }

  UpdateInputs& inputs_;
  Comm& world_;
  const Task& task_;
  int index_;
  UpdateFolder folder_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Learner> learner_;
};

}  // namespace

UpdateReport update_model(UpdateStart start, Comm& world) {
  std::unique_ptr<UpdateInputs> inputs;
  together(world, [&] { inputs = std::make_unique<UpdateInputs>(std::move(start)); });
  inputs->require_one_goal(world);
  return inputs->already_done ? inputs->report_again(world) : Update(*inputs, world).run();
}

}  // namespace kan
