#pragma once

#include "base/files.hpp"

namespace kan {

/// A file that comes with the program, by its path within the installation. Empty if it is missing.
Path installed_file(const Path& relative);

/// The script that builds a missing part, where launch/run.sh has built only the program. Otherwise
/// empty.
Path part_builder();

}  // namespace kan
