#pragma once

#include <memory>

#include "kan/comm/comm.hpp"

namespace kan {

/// This process's place in an MPI job. Without a launcher it is rank 0 of 1, and MPI is never
/// started.
///
/// Nothing happens on destruction: one rank unwinding into MPI_Finalize would hang the job.
/// Either all ranks `finish`, or one calls `fail`.
class Job {
 public:
  Job();

  [[nodiscard]] Comm& world() const { return *world_; }

  /// Throws InputError if srun started several tasks that do not know of each other.
  void require_connected() const;

  void finish() const;

  /// Reports an error that the other ranks know nothing of, and ends them all. Any thread may.
  [[noreturn]] void fail(const std::exception& error) const;

 private:
  bool uses_mpi_;
  std::unique_ptr<Comm> world_;
};

}  // namespace kan
