#pragma once

namespace kan {

bool started_by_launcher();

/// Whether the launcher says that it started this process and no other.
bool launched_alone();

/// After an abort, mpirun waits without limit for every host to confirm, and a host that is cut
/// off never does. This leaves a small process behind that kills our mpirun if it has not ended in
/// ten seconds. It does nothing unless mpirun is this rank's parent.
void end_launcher_if_it_hangs();

}  // namespace kan
