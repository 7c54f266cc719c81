#pragma once

#include "core/files.hpp"

namespace kan {

/// A file that comes with the program, by its path within the installation. Empty if it is missing.
Path installed_file(const Path& relative);

}  // namespace kan
