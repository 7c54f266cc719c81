#pragma once

#include "model/schema.hpp"

/// All that turns an earlier release's model into today's.
namespace kan {

/// Adds the settings that its release did not have, with the values that it behaved by, and
/// completes the fingerprint of the default encoder.
void migrate(RunIdentity& identity);

/// Format 1 had no lineage: these are its first tasks, with no figures and no calibration.
Lineage unrecorded_lineage(const RunIdentity& identity, std::size_t tasks);

}  // namespace kan
