#pragma once

#include <functional>
#include <string_view>

namespace kan {

/// Polls `done` until it is true: eagerly at first, since a step's peers are usually close
/// behind, and then with ever longer sleeps, so that a long wait leaves the core to others.
/// Throws CommError, naming `operation`, after `deadline_seconds`. They start again, once, if this
/// process was itself suspended for half of them.
void wait_until(const std::function<bool()>& done, double deadline_seconds,
                std::string_view operation);

[[noreturn]] void throw_overdue(std::string_view operation, double deadline_seconds);

}  // namespace kan
