#include "apps/cli/commands.hpp"
#include "apps/cli/hand_over.hpp"
#include "comm/launcher.hpp"

namespace kan::cli {

std::unique_ptr<Job> join_job() {
  if (started_by_launcher() && !(stands_alone() && launched_alone())) throw NeedsTrainer();
  return std::make_unique<Job>();
}

}  // namespace kan::cli
