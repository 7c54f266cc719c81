#pragma once

#include "model/schema.hpp"

/// All that turns an earlier release's model into today's.
namespace kan {

/// Adds the settings that its release did not have, with the values that it behaved by, sets aside
/// those that are gone, and completes the fingerprint of the default encoder.
void migrate(RunIdentity& identity);

/// Up to model 4 and checkpoint 1, the GRU of `best` might not read the n-grams, and its weights
/// for them had another name.
bool needs_migration(const RunIdentity& identity, const State& learner);
void migrate(const RunIdentity& identity, State& learner);

/// Format 1 had no lineage: these are its first tasks, with no figures and no calibration.
Lineage unrecorded_lineage(const RunIdentity& identity, std::size_t tasks);

/// An encoder's fingerprint has two parts, joined by a dash. Models up to version 4 hold only the
/// first, which covers the weights and how one sentence is split.
inline std::string_view first_part_of(std::string_view fingerprint) {
  return fingerprint.substr(0, fingerprint.find('-'));
}
inline bool matches_fingerprint(std::string_view stored, std::string_view found) {
  return stored == found || stored == first_part_of(found);
}

}  // namespace kan
