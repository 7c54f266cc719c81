#pragma once

#include <functional>
#include <span>

#include "kan/comm/job.hpp"

namespace kan::cli {

/// Turns the arguments into the command to run. Throws InputError for bad usage.
std::function<int(const Job&)> parse_command_line(std::span<char*> arguments);

}  // namespace kan::cli
