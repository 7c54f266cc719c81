#pragma once

#include <string>
#include <vector>

#include "kan/run/records.hpp"

/// Finished runs, summed up. Means are over each method's sequences.
namespace kan {

/// The text of results.json.
std::string results_json(std::vector<RunResult> runs);

/// The closing table, for a terminal.
std::string results_table(std::vector<RunResult> runs);

}  // namespace kan
