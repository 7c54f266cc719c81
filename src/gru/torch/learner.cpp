#include "gru/torch/learner.hpp"

#include <optional>
#include <set>

#include "gru/torch/evaluation.hpp"
#include "gru/torch/fit.hpp"

namespace kan {
namespace {

/// Turns a phase's fractions into the task's.
class PhaseSupervisor final : public Supervisor {
 public:
  PhaseSupervisor(Supervisor& run, std::size_t phase, std::size_t phases)
      : run_(run), phase_(static_cast<double>(phase)), phases_(static_cast<double>(phases)) {}

  Requests poll(const Position& position) override {
    Position in_task = position;
    in_task.fraction = (phase_ + position.fraction) / phases_;
    return run_.poll(in_task);
  }
  void record(const EpochRecord& epoch) override { run_.record(epoch); }
  void record_grus(const std::set<std::string>& names) override { run_.record_grus(names); }
  void checkpoint() override { run_.checkpoint(); }
  void last_checkpoint() override { run_.last_checkpoint(); }

 private:
  Supervisor& run_;
  double phase_;
  double phases_;
};

class NeuralLearner final : public Learner {
 public:
  NeuralLearner(std::unique_ptr<Method> method, const Settings& settings,
                std::shared_ptr<Engine> engine)
      : engine_(std::move(engine)),
        method_(std::move(method)),
        options_(settings.get<TrainingOptions>()),
        tensors_(*engine_) {}

  void learn(const Task& task, int index, Key key, Supervisor& supervisor) override {
    explaining_failures([&] { run_phases(task, index, key, supervisor); });
  }

  Array<float> predict(int index, const Documents& documents) override {
    const Logits logits = [&](const Batch& batch) {
      return method_->logits(tensors_, index, batch);
    };
    return explaining_failures([&] { return Evaluation(*engine_, documents).logits(logits); });
  }

  Findings findings(std::span<const Task* const> /*tasks*/, std::span<const Key> keys) override {
    Findings found;
    std::set<std::string> trained;
    for (int task = 0; task < std::ssize(keys); ++task) {
      for (const Phase& phase : method_->phases(tensors_, task)) {
        std::ranges::copy(tensors_.under(phase.trainable), std::inserter(trained, trained.end()));
      }
      method_->describe(tensors_, task, keys[task], found);
    }
    for (const std::string& path : trained) found.parameters += tensors_[path].numel();
    return found;
  }

  [[nodiscard]] State save() const override {
    State state;
    state.nest(tensors_group, tensors_.save());
    if (progress_) {
      state.nest("fit", progress_->save());
      state.set_integer("fit/phase", static_cast<std::int64_t>(phase_));
    }
    return state;
  }

  void load(const State& state) override {
    explaining_failures([&] { tensors_.load(state.group(tensors_group)); });
    progress_.reset();
    if (const State saved = state.group("fit"); !saved.empty()) {
      progress_.emplace(*engine_).load(saved);
      phase_ = saved.integer("phase");
    }
  }

 private:
  void run_phases(const Task& task, int index, Key key, Supervisor& supervisor) {
    if (!progress_) {
      const auto input = static_cast<int>(engine_->table().size(1));
      method_->begin_task(tensors_, {index, task, input, key});
      phase_ = 0;
    }
    const std::vector<Phase> phases = method_->phases(tensors_, index);
    for (; phase_ < phases.size(); ++phase_) {
      const Phase& phase = phases[phase_];
      FitProgress& progress = progress_ ? *progress_ : progress_.emplace(*engine_);
      PhaseSupervisor watcher(supervisor, phase_, phases.size());
      fit(*engine_, tensors_, phase, task, key.with(phase.name), options_, progress, watcher);
      if (phase_ + 1 == phases.size()) supervisor.training_ended();
      progress_.reset();
      if (phase.finish) phase.finish();
    }
    method_->end_task(tensors_, {index, task.train, *engine_, options_.dropout, key.with("end")});
  }

  std::shared_ptr<Engine> engine_;
  std::unique_ptr<Method> method_;
  TrainingOptions options_;
  Tensors tensors_;
  std::size_t phase_ = 0;
  std::optional<FitProgress> progress_;  ///< only inside a phase
};

}  // namespace

std::unique_ptr<Learner> make_neural_learner(MakeMethod* make, const Settings& settings,
                                             std::shared_ptr<Engine> engine) {
  return make_neural_learner(make(settings), settings, std::move(engine));
}

std::unique_ptr<Learner> make_neural_learner(std::unique_ptr<Method> method,
                                             const Settings& settings,
                                             std::shared_ptr<Engine> engine) {
  return std::make_unique<NeuralLearner>(std::move(method), settings, std::move(engine));
}

}  // namespace kan
