#include "experiment/sequence_run.hpp"

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/mean.hpp"
#include "base/stop.hpp"

namespace kan {

SequenceRun::SequenceRun(const Group& group, const RunRequest& request,
                         const MakeLearner& make_learner)
    : group_(group),
      make_learner_(make_learner),
      learner_(make_learner()),
      folder_(group.plan.experiment.out, request.identity.id),
      result_{.identity = request.identity},
      checkpointer_(group.plan.job.checkpoint_seconds) {
  for (const TaskRecord& task : request.identity.tasks) {
    keys_.push_back(task_key(group.plan.experiment.seed, request.identity.id.sequence,
                             static_cast<int>(tasks_.size())));
    tasks_.push_back(&request.corpus->tasks.at(task.name));
  }
  status_.group = group.number;
}

RunResult SequenceRun::run() {
  try {
    resume();
    if (!find_method(result_.identity.id.method).continual) learn_all_tasks();
    while (result_.accuracy.size() < tasks_.size()) learn_next_task();
    State model = learner_->save();
    checkpointer_.wait();
    result_.seconds.total += uncounted_.lap();
    if (group_.comm.leads()) folder_.finish(result_, std::move(model));
    publish_status("finished");
    return result_;
  } catch (const Stopped&) {
    if (group_.comm.leads()) log::info("{}: saved and stopped", place());
    publish_status("stopped");
    throw;
  } catch (const InputError& error) {
    publish_status("failed");
    throw InputError("{}: {}", place(), error.what());
  } catch (const std::exception& error) {
    publish_status("failed");
    throw Error("{}: {}", place(), error.what());
  }
}

void SequenceRun::resume() {
  const bool leads = group_.comm.leads();
  if (auto saved = folder_.load_checkpoint()) {
    learner_->load(saved->learner);
    result_.accuracy = std::move(saved->result.accuracy);
    result_.seconds = saved->result.seconds;
    result_.lineage = std::move(saved->result.lineage);
    result_.grus = std::move(saved->result.grus);
    metrics_ = std::move(saved->metrics);
    if (leads) {
      log::info("{}: resuming with {} of {} tasks done", result_.identity.id.name(),
                result_.accuracy.size(), result_.identity.tasks.size());
    }
  }
  // No rank may still be reading when the leader next writes.
  group_.comm.gather("");
  if (leads) {
    make_folder(folder_.path());
    write_file(folder_.metrics_file(), metrics_);
  }
}

void SequenceRun::learn_next_task() {
  const auto index = static_cast<int>(result_.accuracy.size());
  std::vector<double> tokens_before{0};
  for (const Task* task : tasks_) {
    tokens_before.push_back(tokens_before.back() + static_cast<double>(task->train.total_tokens()));
  }
  share_done_ = tokens_before[index] / tokens_before.back();
  share_of_task_ = tokens_before[index + 1] / tokens_before.back() - share_done_;
  learn(*tasks_[index], index);
  result_.lineage.updates.push_back(describe_update(*learner_, *tasks_[index], index));
  result_.lineage.updates.back().precision = result_.identity.precision;
  test(index);
  if (result_.accuracy.size() < tasks_.size()) checkpoint();
}

void SequenceRun::learn_all_tasks() {
  share_of_task_ = 1;
  learn(pool_tasks(tasks_), 0);
  for (int index = 0; index < std::ssize(tasks_); ++index) {
    result_.lineage.updates.push_back(describe_update(*learner_, *tasks_[index], index));
  }
  result_.accuracy.resize(tasks_.size() - 1);
  test(static_cast<int>(result_.accuracy.size()));
}

void SequenceRun::learn(const Task& task, int index) {
  status_.task = index + 1;
  status_.task_name = task.name;
  status_.position = {};
  publish_status("running");
  learner_->learn(task, index, keys_[index], *this);
}

void SequenceRun::test(int index) {
  const Stopwatch testing;
  const bool last = index + 1 == std::ssize(tasks_);
  if (last) result_.findings = learner_->findings(tasks_, keys_);
  // From statistics, a task alone costs no further pass over its reviews.
  if (last &&
      (group_.plan.experiment.alone || family_of(result_.identity.id.method).keeps_statistics))
    result_.findings.scores["alone"] = score_alone();
  std::vector<double> row;
  for (int earlier = 0; earlier <= index; ++earlier) {
    status_.position = {.phase = "test", .step = earlier + 1, .steps = index + 1, .fraction = 1};
    beat();
    const Task& task = *tasks_[earlier];
    const Array<float> logits = learner_->predict(earlier, task.test);
    row.push_back(accuracy(logits, task.test));
    if (!last) continue;
    result_.findings.macro_f1.push_back(Confusion(logits, task.test).macro_f1());
    result_.findings.majority.push_back(share_of_class(most_common_class(task.train), task.test));
  }
  result_.seconds.evaluation += testing.seconds();
  result_.accuracy.push_back(row);
  log::write(group_.comm.leads() ? log::Level::info : log::Level::detail,
             fmt::format("{}: task {}/{} {}: test accuracy {:.4f}, all tasks so far {:.4f}",
                         result_.identity.id.name(), index + 1, tasks_.size(), tasks_[index]->name,
                         row.back(), mean(row)));
}

double SequenceRun::score_alone() {
  /// These learners are not the run's, so nothing of them is saved.
  struct UnrecordedSupervisor final : Supervisor {
    explicit UnrecordedSupervisor(Supervisor& run) : run_(run) {}
    Requests poll(const Position& position) override {
      return {.stop = run_.poll({"alone", position.epoch, position.step, position.steps, 1}).stop};
    }
    void record(const EpochRecord& /*epoch*/) override {}
    void checkpoint() override {}

   private:
    Supervisor& run_;
  } unrecorded(*this);

  std::vector<double> scores(tasks_.size());
  for (std::size_t index = 0; index < tasks_.size(); ++index) {
    const Task& task = *tasks_[index];
    const auto learner = make_learner_();
    const bool continual = find_method(result_.identity.id.method).continual;
    learner->learn(continual ? task : pool_tasks(std::span(tasks_).subspan(index, 1)), 0,
                   keys_[index], unrecorded);
    scores[index] = accuracy(learner->predict(0, task.test), task.test);
  }
  return mean(scores);
}

std::string SequenceRun::place() const {
  return fmt::format("group {}, run {}{}", group_.number, result_.identity.id.name(),
                     status_.task == 0 ? "" : ", " + describe(status_));
}

void SequenceRun::publish_status(std::string state) {
  since_status_.lap();
  status_.state = std::move(state);
  status_.fraction = share_done_ + share_of_task_ * status_.position.fraction;
  status_.seconds = result_.seconds.total + uncounted_.seconds();
  status_.updated = unix_time();
  if (!group_.comm.leads()) return;
  try {
    PendingFile file(folder_.status_file());
    file.write(to_json_text(status_));
    file.publish();
  } catch (const Error& error) {
    // Only a display is lost; if the disk is full, the next checkpoint will say so.
    log::detail("{}", error.what());
  }
}

void SequenceRun::beat() {
  constexpr double interval_seconds = 0.5;
  if (since_status_.seconds() < interval_seconds) return;
  publish_status("running");
  stopping_ = group_.comm.leads() && group_.board.stopping();
}

Requests SequenceRun::poll(const Position& position) {
  status_.position = position;
  beat();
  return {.stop = stopping_ || stop_requested(),
          .checkpoint = group_.comm.leads() && checkpointer_.due()};
}

void SequenceRun::record_grus(const std::set<std::string>& names) {
  result_.grus.insert(names.begin(), names.end());
}

void SequenceRun::record(const EpochRecord& epoch) {
  result_.seconds.training += epoch.training_seconds;
  result_.seconds.evaluation += epoch.validation_seconds;
  const RunIdentity& identity = result_.identity;
  log::detail("{}: {} {} epoch {}: loss {:.4f}, dev accuracy {:.4f}{}", identity.id.name(),
              status_.task_name, epoch.phase, epoch.epoch, epoch.loss, epoch.dev_accuracy,
              epoch.best ? " (best)" : "");
  if (!group_.comm.leads()) return;
  const nlohmann::ordered_json json{{"format", 1},
                                    {"method", identity.id.method},
                                    {"sequence", identity.id.sequence},
                                    {"task_index", status_.task - 1},
                                    {"task", status_.task_name},
                                    {"phase", epoch.phase},
                                    {"epoch", epoch.epoch},
                                    {"loss", epoch.loss},
                                    {"dev_accuracy", epoch.dev_accuracy},
                                    {"best", epoch.best},
                                    {"tokens", epoch.tokens},
                                    {"seconds", epoch.training_seconds + epoch.validation_seconds},
                                    {"synthetic", identity.synthetic}};
  const std::string line = json.dump() + "\n";
  metrics_ += line;
  append_to_file(folder_.metrics_file(), line);
}

void SequenceRun::checkpoint() {
  const Stopwatch saving;
  // Every rank, since saving is also where a model is checked for NaN.
  State learner = learner_->save();
  result_.seconds.total += uncounted_.lap();
  if (group_.comm.leads()) {
    checkpointer_.start(
        [this, saved = Checkpoint{result_, metrics_, std::move(learner)}]() mutable {
          folder_.save_checkpoint(std::move(saved));
        });
  }
  result_.seconds.checkpoints += saving.seconds();
}

void SequenceRun::last_checkpoint() {
  checkpoint();
  checkpointer_.wait();
}

}  // namespace kan
