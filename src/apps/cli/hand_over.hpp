#pragma once

#include <span>

namespace kan::cli {

/// Whether this is a small package or a wheel, which has the ready model and no trainer.
bool stands_alone();

/// Starts the trainer in this process's place, building it first if this is a clone.
[[noreturn]] void hand_over(std::span<char*> own_arguments);

}  // namespace kan::cli
