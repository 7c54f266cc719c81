#pragma once

#include <string>

#include "base/stopwatch.hpp"
#include "comm/comm.hpp"
#include "experiment/job_board.hpp"
#include "experiment/plan.hpp"
#include "experiment/run_folder.hpp"
#include "model/learning/checkpointer.hpp"
#include "model/learning/learner.hpp"

namespace kan {

/// What all the runs of one group share.
struct Group {
  int number;
  Comm& comm;
  const Plan& plan;
  const JobBoard& board;
};

/// Takes one learner through its order of tasks, from its checkpoint if it has one.
class SequenceRun final : private Supervisor {
 public:
  using MakeLearner = std::function<std::unique_ptr<Learner>()>;

  SequenceRun(const Group& group, const RunRequest& request, const MakeLearner& make_learner);

  /// Throws Stopped once saved, if asked to stop. Any other error names the group and the step.
  RunResult run();

 private:
  void resume();
  void learn_next_task();
  void learn_all_tasks();
  void learn(const Task& task, int index);
  /// Adds the row of R that follows task `index`.
  void test(int index);
  /// The mean test accuracy of new learners that each know one task.
  double score_alone();
  [[nodiscard]] std::string place() const;
  void publish_status(std::string state);
  void beat();

  Requests poll(const Position& position) override;
  void record(const EpochRecord& epoch) override;
  void record_grus(const std::set<std::string>& names) override;
  void checkpoint() override;
  void last_checkpoint() override;

  const Group& group_;
  const MakeLearner& make_learner_;
  std::unique_ptr<Learner> learner_;
  RunFolder folder_;
  std::vector<const Task*> tasks_;
  std::vector<Key> keys_;
  RunResult result_;
  std::string metrics_;
  RunStatus status_;
  bool stopping_ = false;
  double share_done_ = 0;
  double share_of_task_ = 0;
  Stopwatch uncounted_, since_status_;
  Checkpointer checkpointer_;
};

}  // namespace kan
