#include "gru/torch/fit.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>

#include "base/stop.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "gru/torch/evaluation.hpp"
#include "gru/torch/stepper.hpp"

namespace kan {
namespace {

Names restored_paths(const Tensors& tensors, const Phase& phase) {
  Names groups = phase.trainable;
  groups.insert(groups.end(), phase.also_restored.begin(), phase.also_restored.end());
  return tensors.under(groups);
}

class Fit {
 public:
  Fit(Engine& engine, Tensors& tensors, const Phase& phase, const Task& task, Key key,
      const TrainingOptions& options, FitProgress& progress, Supervisor& supervisor)
      : engine_(engine),
        tensors_(tensors),
        phase_(phase),
        task_(task),
        key_(key),
        options_(options),
        progress_(progress),
        supervisor_(supervisor),
        steps_((task.train.size() + options.batch_size - 1) / options.batch_size),
        stepper_(engine, tensors, phase, progress.moments, options.learning_rate,
                 std::int64_t{progress.epoch} * steps_ + progress.batch),
        next_epoch_(start_packing(progress.epoch)),
        dev_(engine, task.dev) {}

  void run() {
    engine_.take_gru_names();
    while (progress_.epoch < last_epoch()) {
      train_epoch();
      validate();
      if (requests_.stop || requests_.checkpoint) checkpoint();
    }
  }

 private:
  /// Where the phase ends unless the dev accuracy rises again.
  [[nodiscard]] int last_epoch() const {
    const std::int64_t patience_ends = std::int64_t{progress_.best_epoch} + options_.patience;
    return static_cast<int>(std::min<std::int64_t>(options_.max_epochs, patience_ends));
  }

  [[nodiscard]] Position position() const {
    // The best epoch tends to be at least as late as the patience is long.
    const double expected = std::min<double>(options_.max_epochs,
                                             std::max(1.0 * last_epoch(), 2.0 * options_.patience));
    const double done = progress_.epoch + 1.0 * progress_.batch / steps_;
    return {phase_.name, progress_.epoch + 1, progress_.batch + 1, steps_, done / expected};
  }

  /// On another thread, so that a GPU does not stand idle between epochs.
  [[nodiscard]] std::future<PackedBatches> start_packing(int epoch) const {
    const Comm& group = engine_.group();
    return std::async(std::launch::async,
                      [this, key = key_.with(epoch), rank = group.rank(), ranks = group.size()] {
                        return PackedBatches(task_.train,
                                             shard_epoch(task_.train, key.with("batches"),
                                                         options_.batch_size, rank, ranks),
                                             options_.dropout, key.with("dropout"));
                      });
  }

  void train_epoch() {
    clock_.lap();
    const std::vector<Batch> batches = next_epoch_.get().move_to(engine_);
    if (progress_.epoch + 1 < options_.max_epochs) next_epoch_ = start_packing(progress_.epoch + 1);
    while (progress_.batch < steps_) {
      const Batch& batch = batches[progress_.batch];
      unread_.push_back(
          {stepper_.sum_gradients(batch, supervisor_.poll(position())), batch.global_size});
      stepper_.update();
      ++progress_.batch;
      // The latest step's report stays unread, so that a GPU always has work queued.
      read_reports(1);
      if ((requests_.stop || requests_.checkpoint) && progress_.batch < steps_) {
        read_reports(0);
        progress_.training_seconds += clock_.lap();
        checkpoint();
        clock_.lap();
      }
    }
    read_reports(0);
    progress_.training_seconds += clock_.lap();
  }

  void read_reports(std::size_t leave) {
    for (; unread_.size() > leave; unread_.pop_front()) {
      const StepReport report = unread_.front().read();
      if (!std::isfinite(report.loss)) {
        throw Error(
            "the loss is no longer finite; any checkpoint is from before that. Lower "
            "train.learning_rate, or check the word vectors' scale");
      }
      progress_.loss_sum += report.loss * unread_.front().reviews;
      requests_.stop |= report.requests.stop;
      requests_.checkpoint |= report.requests.checkpoint;
    }
  }

  void validate() {
    const Array<float> logits = dev_.logits(phase_.validation_logits);
    const double score = phase_.validation_score ? phase_.validation_score(logits, task_.dev)
                                                 : accuracy(logits, task_.dev);
    ++progress_.epoch;
    const bool best = score > progress_.best_accuracy;
    if (best) {
      progress_.best_accuracy = score;
      progress_.best_epoch = progress_.epoch;
      for (const std::string& path : restored_paths(tensors_, phase_)) {
        progress_.best_weights.set(path, tensors_[path].detach().clone());
      }
    }
    supervisor_.record({.phase = phase_.name,
                        .epoch = progress_.epoch,
                        .loss = std::exchange(progress_.loss_sum, 0) / task_.train.size(),
                        .dev_accuracy = accuracy(logits, task_.dev),
                        .best = best,
                        .tokens = static_cast<std::int64_t>(task_.train.total_tokens()),
                        .training_seconds = std::exchange(progress_.training_seconds, 0),
                        .validation_seconds = clock_.lap()});
    record_grus();
    progress_.batch = 0;
  }

  /// Each rank has checked its own GPU, so they need not have chosen alike.
  void record_grus() {
    std::set<std::string> names;
    const std::string own = fmt::to_string(fmt::join(engine_.take_gru_names(), " "));
    for (const std::string& of_rank : engine_.group().gather(own)) {
      for (const std::string_view name : split(of_rank, ' ')) {
        if (!name.empty()) names.emplace(name);
      }
    }
    supervisor_.record_grus(names);
  }

  void checkpoint() {
    record_grus();
    if (std::exchange(requests_, {}).stop) {
      supervisor_.last_checkpoint();
      throw Stopped();
    }
    supervisor_.checkpoint();
  }

  struct UnreadReport {
    std::function<StepReport()> read;
    int reviews;
  };

  Engine& engine_;
  Tensors& tensors_;
  const Phase& phase_;
  const Task& task_;
  Key key_;
  const TrainingOptions& options_;
  FitProgress& progress_;
  Supervisor& supervisor_;
  int steps_;
  Stepper stepper_;
  std::future<PackedBatches> next_epoch_;
  Evaluation dev_;
  std::deque<UnreadReport> unread_;
  Requests requests_;
  Stopwatch clock_;
};

int count_at(const State& state, std::string_view path) {
  const std::int64_t count = state.integer(path);
  if (count < 0 || !std::in_range<int>(count)) throw InputError("{} is out of range", path);
  return static_cast<int>(count);
}

}  // namespace

State FitProgress::save() const {
  State state;
  state.set_integer("epoch", epoch);
  state.set_integer("batch", batch);
  state.set_integer("best_epoch", best_epoch);
  state.set_real("best_accuracy", best_accuracy);
  state.set_real("loss_sum", loss_sum);
  state.set_real("training_seconds", training_seconds);
  state.nest("adam", moments.save());
  state.nest("best", best_weights.save());
  return state;
}

void FitProgress::load(const State& state) {
  epoch = count_at(state, "epoch");
  batch = count_at(state, "batch");
  best_epoch = count_at(state, "best_epoch");
  best_accuracy = state.real("best_accuracy");
  loss_sum = state.real("loss_sum");
  training_seconds = state.real("training_seconds");
  moments.load(state.group("adam"));
  best_weights.load(state.group("best"));
}

void fit(Engine& engine, Tensors& tensors, const Phase& phase, const Task& task, Key key,
         const TrainingOptions& options, FitProgress& progress, Supervisor& supervisor) {
  Fit(engine, tensors, phase, task, key, options, progress, supervisor).run();
  for (const std::string& path : restored_paths(tensors, phase)) {
    tensors.set(path, progress.best_weights[path]);
  }
}

}  // namespace kan
