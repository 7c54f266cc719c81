#pragma once

#include <thread>

#include "base/files.hpp"

namespace kan {

/// Whether standard error ends on a terminal, directly or through a local mpirun.
bool error_output_is_terminal();

/// Shows the whole job's progress on standard error for as long as it lives: a table redrawn in
/// place if `live`, else a line now and then.
class ProgressDisplay {
 public:
  ProgressDisplay(Path out, bool live);

 private:
  std::jthread thread_;
};

}  // namespace kan
