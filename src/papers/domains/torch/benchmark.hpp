#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "comm/comm.hpp"
#include "papers/domains/recogniser.hpp"

namespace kan {

/// Macro-F1 over the first `seen` domains and "rejected", which is the truth for all the others.
/// If every domain is seen, nothing is rejected and that label is left out.
double open_macro_f1(std::span<const Verdict> verdicts, std::span<const int> truths, int seen,
                     int domains);

struct OpenResult {
  double share = 0;  ///< of the domains that were seen
  int seen = 0;
  /// For each repeat: each system's macro-F1, and add_seconds, rebuild_seconds and retrained.
  std::map<std::string, std::vector<double>> figures;
};

inline const Names open_systems{"svm", "cbs", "cumulative", "doc", "counts"};

/// The open-classification protocol. Groups of run.group_size ranks share the trials. If `out` is
/// given, finished trials are kept there and not run again. Collective.
std::vector<OpenResult> benchmark_domains(const Settings& settings,
                                          const std::vector<double>& shares, int repeats,
                                          const Path& out, Comm& world);

}  // namespace kan
