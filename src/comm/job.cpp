#include "comm/job.hpp"

#include <cstdlib>
#include <mutex>

#include "base/log.hpp"
#include "base/text.hpp"

namespace kan {

void Job::require_connected() const {
  const char* step_tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  const int tasks = step_tasks == nullptr ? 1 : parse_number<int>(step_tasks).value_or(1);
  const bool under_mpirun = std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr;
  if (tasks > 1 && world_->size() == 1 && !under_mpirun) {
    throw InputError(
        "srun started {} tasks that MPI does not connect, so each would train alone in the same "
        "folder; use mpirun, or srun --mpi=pmix",
        tasks);
  }
}

void Job::fail(const std::exception& error) const {
  static std::mutex first_failure;
  first_failure.lock();
  log::write(log::Level::error, error.what());
  if (world_->size() > 1) end_other_ranks(exit_status(error));
  std::_Exit(exit_status(error));
}

}  // namespace kan
