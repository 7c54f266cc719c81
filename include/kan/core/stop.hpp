#pragma once

#include <exception>

namespace kan {

/// The exit status of a job that saved its work and stopped on request.
constexpr int resume_status = 75;

/// Makes USR1 request a stop, and a file-size limit fail the write instead of killing us.
void install_signal_handlers();

bool stop_requested();

/// Thrown by every rank of a group at the same step, once their work is saved.
struct Stopped : std::exception {};

}  // namespace kan
